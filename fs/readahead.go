package fs

import (
	"io"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"classfs/fs/view"
)

// A readahead does across the small files of a folder what the kernel does
// within a large one. Most of their cost is the round trip, so for a reader that
// takes them all in order, as cp, tar and grep do, the rest of the folder goes
// into the page cache at once. A JVM picks its classes, and gets only those.
type readahead struct {
	mu    sync.Mutex
	next  view.ID // what an orderly reader would ask for
	order int     // rises with each orderly read and falls with any other
}

const (
	orderConvincing = 8
	orderCeiling    = 16
	disorderPenalty = 4
	maxAhead        = 2 << 20 // bytes
)

// readAhead is told of each file whose start is read.
func (s *server) readAhead(v view.View, n view.Node) {
	r := &s.readahead
	// One at a time: storing waits for any page that another reader has asked for.
	if n.Siblings.Last == 0 || smallSize(n) == 0 || !r.mu.TryLock() {
		return
	}
	defer r.mu.Unlock()
	if n.ID == nextSmall(v, n.Siblings.First, n.ID) || r.next >= n.Siblings.First && n.ID == nextSmall(v, r.next, n.ID) {
		r.order = min(r.order+1, orderCeiling)
	} else {
		r.order = max(r.order-disorderPenalty, 0)
	}
	if r.next = n.ID + 1; r.order < orderConvincing {
		return
	}
	var files []view.Node
	for size := int64(0); r.next <= n.Siblings.Last && size < maxAhead; r.next++ {
		if file, err := v.Node(r.next); err == nil && smallSize(file) > 0 {
			files, size = append(files, file), size+max(smallSize(file), block)
		}
	}
	var group errgroup.Group
	for share := range slices.Chunk(files, max(len(files)/runtime.GOMAXPROCS(0)+1, 8)) {
		group.Go(func() error { return s.store(share) })
	}
	_ = group.Wait() // the reader meets the error if it gets that far
}

// smallSize returns the size of a file that one request can carry, or else 0.
func smallSize(n view.Node) int64 {
	if size, _, _ := n.Stat(); n.Mode&syscall.S_IFMT == syscall.S_IFREG && size <= maxRead {
		return size
	}
	return 0
}

// nextSmall returns the first small file from one ID up to another, or else 0.
func nextSmall(v view.View, from, to view.ID) view.ID {
	for id := from; id <= min(to, from+16); id++ {
		if n, err := v.Node(id); err == nil && smallSize(n) > 0 {
			return id
		}
	}
	return 0
}

// store puts files into the page cache.
func (s *server) store(files []view.Node) error {
	var buf []byte
	for _, n := range files {
		content, err := n.Open()
		if err != nil {
			return err
		}
		buf = slices.Grow(buf[:0], int(content.Size()))[:content.Size()]
		if _, err := io.ReadFull(content, buf); err != nil {
			return err
		}
		if err := s.kernel.store(n.ID, buf); err != nil {
			return err // the folder has not been listed
		}
		s.served(content.Size())
	}
	return nil
}
