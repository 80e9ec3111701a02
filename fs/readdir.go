package fs

import (
	"iter"
	"slices"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"classfs/cache"
	"classfs/fs/view"
)

// listings keeps what each open folder held when it was first read, so that
// offsets mean the same from one request to the next.
type listings struct {
	mu   sync.Mutex
	last uint64
	open map[handle]listing
}

type listing struct {
	of    *cache.ReadView
	nodes []view.Node
}

// A handle identifies an open folder. If an earlier server issued it, the folder is listed again.
type handle struct{ node, number uint64 }

// OpenDir lets the kernel cache the listing of a folder that never changes. If the server declined OPENDIR as
// it does OPEN, the kernel would cache every listing and miss what other processes add.
func (s *server) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if id := view.ID(in.NodeId); !id.Grows() && id != view.RootID {
		out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
	}
	s.listings.mu.Lock()
	defer s.listings.mu.Unlock()
	s.listings.last++
	out.Fh = s.listings.last
	return fuse.OK
}

func (s *server) ReleaseDir(in *fuse.ReleaseIn) {
	s.listings.mu.Lock()
	defer s.listings.mu.Unlock()
	delete(s.listings.open, handle{in.NodeId, in.Fh})
}

func (s *server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	l, err := s.listing(in)
	for e := range l.from(in.Offset) {
		if !out.AddDirEntry(e) {
			break
		}
	}
	return s.status(err)
}

func (s *server) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	l, err := s.listing(in)
	// Entries of a replaced cache file must not return to the kernel's cache after they were evicted.
	current := err == nil && l.of.SameFile(s.now.Load().ReadView)
	for e, n := range l.from(in.Offset) {
		entry := out.AddDirLookupEntry(e)
		if entry == nil {
			break
		}
		if current && !n.Volatile {
			_ = s.fillEntry(entry, n) // If the entry stays empty, the kernel looks it up and gets the error.
		}
	}
	return s.status(err)
}

func (l listing) from(offset uint64) iter.Seq2[fuse.DirEntry, view.Node] {
	return func(yield func(fuse.DirEntry, view.Node) bool) {
		for i := offset; i < uint64(len(l.nodes)); i++ {
			n := l.nodes[i]
			if !yield(fuse.DirEntry{Name: n.Name, Ino: uint64(n.ID), Mode: n.Mode, Off: i + 1}, n) {
				return
			}
		}
	}
}

func (s *server) listing(in *fuse.ReadIn) (listing, error) {
	id, h := view.ID(in.NodeId), handle{in.NodeId, in.Fh}
	if id == view.RootID && fromSelf(&in.InHeader) {
		return listing{of: s.now.Load().ReadView}, nil // A source folder that holds the mount must not include it.
	}
	s.listings.mu.Lock()
	l, ok := s.listings.open[h]
	s.listings.mu.Unlock()
	if ok && in.Offset > 0 {
		return l, nil
	}
	v, n, err := s.folder(id)
	if err != nil {
		return listing{}, err
	}
	children, err := n.List()
	if err != nil {
		return listing{}, err
	}
	dots := []view.Node{
		{Name: ".", ID: id, Mode: syscall.S_IFDIR, Volatile: true},
		{Name: "..", Mode: syscall.S_IFDIR, Volatile: true},
	}
	l = listing{v.ReadView, slices.Concat(dots, children)}
	s.listings.mu.Lock()
	defer s.listings.mu.Unlock()
	s.listings.open[h] = l
	return l, nil
}
