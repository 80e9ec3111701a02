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

// A timeline follows a cache from commit to commit, and from file to file when
// it is compacted or made anew. It keeps a replaced file for as long as the
// kernel knows a node that only that file has: some JVM may still read it.
type timeline struct {
	cache  *cache.Cache
	kernel *kernel
	chores *chores
	log    *slog.Logger
	now    atomic.Pointer[view.View]

	mu      sync.Mutex
	retired []*era

	evicting sync.Mutex // never held by a request that the kernel holds a lock for
}

// An era is the last view of a replaced file.
type era struct {
	view.View
	evicted bool      // the kernel was told to forget its names
	lost    []view.ID // folders that the next file lacks and the kernel may still know
}

// resolve finds a node that the kernel was once given.
func (t *timeline) resolve(id view.ID) (view.View, view.Node, error) {
	v := t.now.Load()
	n, err := v.Node(id)
	if !errors.Is(err, cache.ErrNotFound) {
		return *v, n, err
	}
	if t.catchUp(); t.now.Load() != v { // an earlier server may have been ahead of us
		return t.resolve(id)
	}
	for _, e := range t.eras() {
		if n, err := e.Node(id); !errors.Is(err, cache.ErrNotFound) {
			return e.View, n, err
		}
	}
	return *v, n, err
}

func (t *timeline) eras() []*era {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.retired)
}

// catchUp moves on to the cache's latest commit.
func (t *timeline) catchUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.now.Load()
	latest, err := t.cache.ReadView()
	if err != nil || latest == before.ReadView {
		return // what was whole before the file was spoilt can still be served
	}
	if !latest.SameFile(before.ReadView) {
		t.retired = append(t.retired, &era{View: *before})
	}
	t.now.Store(&view.View{Tree: before.Tree, ReadView: latest})
}

// evict has the kernel forget what replaced files alone held, and lets go of
// each file once it has.
func (t *timeline) evict() {
	t.evicting.Lock()
	defer t.evicting.Unlock()
	for _, e := range t.eras() {
		if !e.evicted {
			e.lost, e.evicted = t.forgetNames(e.View), true
		}
		// A folder stays known for as long as anything below it is open or mapped.
		e.lost = slices.DeleteFunc(e.lost, func(id view.ID) bool { return !t.kernel.knows(id) })
		if len(e.lost) == 0 {
			t.mu.Lock()
			t.retired = slices.DeleteFunc(t.retired, func(other *era) bool { return other == e })
			t.mu.Unlock()
			t.chores.busy.Store(true) // the garbage collection that follows closes the file
		}
	}
}

func (t *timeline) forgetNames(old view.View) (lost []view.ID) {
	now := t.now.Load()
	for _, section := range old.Sections() {
		children, err := section.List()
		if err != nil {
			t.log.Warn("listing a replaced cache file", "error", err)
			t.kernel.forget(view.RootID, section.Name)
		}
		for _, child := range children {
			// What is below a folder that grows can also have shrunk.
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

// evictInherited has the kernel forget what an earlier server told it, since that
// may have missed a collection. What processes hold stays, if it is still right.
func (t *timeline) evictInherited() {
	for _, section := range t.now.Load().Sections() {
		children, _ := section.List() // a request will meet the damage too
		for _, child := range children {
			if !t.kernel.knows(child.ID) { // the name may stand for an older node
				t.kernel.forget(section.ID, child.Name)
			}
		}
		t.kernel.forget(view.RootID, section.Name)
	}
}
