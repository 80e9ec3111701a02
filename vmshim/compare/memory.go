package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"classfs/cache/procs"
)

// PSS returns the proportional set size of a process in bytes: its resident
// memory, in which a shared page counts by the process's share of it.
func PSS(pid int) (int64, error) {
	_, rest, _ := strings.Cut(string(procs.Process{PID: pid}.Read("smaps_rollup")), "\nPss:")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("the memory of process %d cannot be read: %w", pid, err)
	}
	return kib << 10, nil
}

// A MemoryWatcher samples the total PSS of a process and its descendants.
type MemoryWatcher struct {
	root       int
	peak       int64
	seen       map[int]bool
	stop, done chan struct{}
}

// WatchMemory starts to sample. The pauses grow with the time that has passed,
// so that a short run gets enough samples and a long one is hardly slowed.
func WatchMemory(pid int) *MemoryWatcher {
	w := &MemoryWatcher{root: pid, seen: map[int]bool{}, stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for start := time.Now(); ; {
			w.sample()
			select {
			case <-w.stop:
				return
			case <-time.After(min(5*time.Millisecond+time.Since(start)/10, 200*time.Millisecond)):
			}
		}
	}()
	return w
}

func (w *MemoryWatcher) sample() {
	var total int64
	for _, pid := range ProcessTree(w.root) {
		size, _ := PSS(pid) // A process that has just ended counts as nothing.
		total += size
		w.seen[pid] = true
	}
	w.peak = max(w.peak, total)
}

// Stop takes a last sample, and returns the highest one in bytes.
func (w *MemoryWatcher) Stop() int64 {
	close(w.stop)
	<-w.done
	w.sample()
	return w.peak
}

// Processes returns all that were sampled. It may be called only after Stop.
func (w *MemoryWatcher) Processes() []int { return slices.Collect(maps.Keys(w.seen)) }
