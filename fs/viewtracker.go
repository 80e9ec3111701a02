package fs

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"classfs/cache"
	"classfs/fs/view"
)

// A viewTracker follows a cache from commit to commit, and from file to file when it is compacted or recreated.
// It keeps a replaced file open while the kernel knows a node that only that file has, because a JVM may still
// read it.
type viewTracker struct {
	cache  *cache.Cache
	kernel *kernelConn
	tasks  *backgroundTasks
	log    *slog.Logger
	now    atomic.Pointer[view.View]

	mu      sync.Mutex
	retired []*retiredView

	evicting sync.Mutex // A request for which the kernel holds a lock must never take this.
}

// A retiredView is the last view of a replaced file.
type retiredView struct {
	view.View
	evicted bool      // evicted says that the kernel was told to forget the file's names.
	lost    []view.ID // lost lists the folders that the next file lacks and the kernel may still know.
}

// resolve finds a node that the kernel was once given.
func (t *viewTracker) resolve(id view.ID) (view.View, view.Node, error) {
	v := t.now.Load()
	n, err := v.Node(id)
	if !errors.Is(err, cache.ErrNotFound) {
		return *v, n, err
	}
	if t.catchUp(); t.now.Load() != v { // An earlier server may have seen a later commit.
		return t.resolve(id)
	}
	for _, e := range t.retiredViews() {
		if n, err := e.Node(id); !errors.Is(err, cache.ErrNotFound) {
			return e.View, n, err
		}
	}
	return *v, n, err
}

func (t *viewTracker) retiredViews() []*retiredView {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.retired)
}

// catchUp moves on to the cache's latest commit.
func (t *viewTracker) catchUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.now.Load()
	latest, err := t.cache.ReadView()
	if err != nil || latest == before.ReadView {
		return // If the file is damaged now, the last good view can still be served.
	}
	if !latest.SameFile(before.ReadView) {
		t.retired = append(t.retired, &retiredView{View: *before})
	}
	t.now.Store(&view.View{Tree: before.Tree, ReadView: latest})
}

// evict makes the kernel forget what only replaced files held, and releases each file once it has.
func (t *viewTracker) evict() {
	t.evicting.Lock()
	defer t.evicting.Unlock()
	for _, e := range t.retiredViews() {
		if !e.evicted {
			e.lost, e.evicted = t.forgetNames(e.View), true
		}
		// A folder stays known for as long as anything below it is open or mapped.
		e.lost = slices.DeleteFunc(e.lost, func(id view.ID) bool { return !t.kernel.knows(id) })
		if len(e.lost) == 0 {
			t.mu.Lock()
			t.retired = slices.DeleteFunc(t.retired, func(other *retiredView) bool { return other == e })
			t.mu.Unlock()
			t.tasks.busy.Store(true) // The Go garbage collection that follows closes the file.
		}
	}
}

func (t *viewTracker) forgetNames(old view.View) (lost []view.ID) {
	now := t.now.Load()
	for _, section := range old.Sections() {
		children, err := section.List()
		if err != nil {
			t.log.Warn("listing a replaced cache file", "error", err)
			t.kernel.forget(view.RootID, section.Name)
		}
		for _, child := range children {
			// A folder whose listing can change may have lost children.
			if _, err := now.Node(child.ID); err != nil || child.ID.Grows() {
				t.kernel.forget(section.ID, child.Name)
				if err != nil {
					lost = append(lost, child.ID)
				}
			}
		}
	}
	return lost
}

// evictInherited makes the kernel forget what an earlier server told it, since that server may have missed a
// collection. Nodes that processes hold stay if they are still valid.
func (t *viewTracker) evictInherited() {
	for _, section := range t.now.Load().Sections() {
		children, _ := section.List() // A later request reports any damage.
		for _, child := range children {
			if !t.kernel.knows(child.ID) { // The name may refer to an older node.
				t.kernel.forget(section.ID, child.Name)
			}
		}
		t.kernel.forget(view.RootID, section.Name)
	}
}
