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

// A readahead prefetches the small files of a folder, as the kernel does within a large file. Most of their
// cost is the round trip, so the rest of the folder goes into the page cache at once for a sequential reader
// such as cp, tar or grep. A JVM reads classes in no order, and gets only those that it asks for.
type readahead struct {
	mu    sync.Mutex
	next  view.ID // next is what a sequential reader would ask for.
	score int     // score rises with each sequential read and falls with any other.
}

const (
	scoreToPrefetch   = 8
	maxScore          = 16
	randomReadPenalty = 4
	maxPrefetch       = 2 << 20 // It is in bytes.
)

// readAhead is called for each file whose start is read.
func (s *server) readAhead(v view.View, n view.Node) {
	r := &s.readahead
	// Only one request prefetches at a time, because storing waits for any page that another reader has asked
	// for.
	if n.Siblings.Last == 0 || smallSize(n) == 0 || !r.mu.TryLock() {
		return
	}
	defer r.mu.Unlock()
	if n.ID == nextSmall(v, n.Siblings.First, n.ID) || r.next >= n.Siblings.First && n.ID == nextSmall(v, r.next, n.ID) {
		r.score = min(r.score+1, maxScore)
	} else {
		r.score = max(r.score-randomReadPenalty, 0)
	}
	if r.next = n.ID + 1; r.score < scoreToPrefetch {
		return
	}
	var files []view.Node
	for size := int64(0); r.next <= n.Siblings.Last && size < maxPrefetch; r.next++ {
		if file, err := v.Node(r.next); err == nil && smallSize(file) > 0 {
			files, size = append(files, file), size+max(smallSize(file), block)
		}
	}
	var group errgroup.Group
	for share := range slices.Chunk(files, max(len(files)/runtime.GOMAXPROCS(0)+1, 8)) {
		group.Go(func() error { return s.store(share) })
	}
	_ = group.Wait() // The reader gets the error itself if it reaches that file.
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
			return err // The kernel does not know the file, as the folder was never listed.
		}
		s.served(content.Size())
	}
	return nil
}
