package fs

import (
	"slices"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"classfs/fs/view"
)

// listings keeps what each open folder held when it was first read, so that
// offsets mean the same from one request to the next.
type listings struct {
	mu   sync.Mutex
	last uint64
	open map[handle][]view.Node
}

// A handle may come from an earlier server; such a folder is listed afresh.
type handle struct{ node, number uint64 }

// OpenDir lets the kernel keep the listing of a folder that never changes. With
// zero-message open it would keep all, and miss what another process adds.
func (s *server) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	_, n, err := s.resolve(view.ID(in.NodeId))
	if !n.Grows {
		out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
	}
	s.listings.mu.Lock()
	defer s.listings.mu.Unlock()
	s.listings.last++
	out.Fh = s.listings.last
	return s.status(err)
}

func (s *server) ReleaseDir(in *fuse.ReleaseIn) {
	s.listings.mu.Lock()
	defer s.listings.mu.Unlock()
	delete(s.listings.open, handle{in.NodeId, in.Fh})
}

func (s *server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.readDir(in, func(e fuse.DirEntry, _ view.Node) bool { return out.AddDirEntry(e) })
}

func (s *server) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.readDir(in, func(e fuse.DirEntry, n view.Node) bool {
		entry := out.AddDirLookupEntry(e)
		if entry != nil && !n.Volatile {
			_ = s.fillEntry(entry, n) // left empty, the kernel looks it up and hears the error
		}
		return entry != nil
	})
}

func (s *server) readDir(in *fuse.ReadIn, add func(fuse.DirEntry, view.Node) bool) fuse.Status {
	nodes, err := s.listing(in)
	for i := in.Offset; i < uint64(len(nodes)); i++ {
		n := nodes[i]
		if !add(fuse.DirEntry{Name: n.Name, Ino: uint64(n.ID), Mode: n.Mode, Off: i + 1}, n) {
			break
		}
	}
	return s.status(err)
}

func (s *server) listing(in *fuse.ReadIn) ([]view.Node, error) {
	h := handle{in.NodeId, in.Fh}
	s.listings.mu.Lock()
	nodes, ok := s.listings.open[h]
	s.listings.mu.Unlock()
	if ok && in.Offset > 0 {
		return nodes, nil
	}
	n, err := s.folder(view.ID(in.NodeId))
	if err != nil {
		return nil, err
	}
	if nodes, err = n.List(); err != nil {
		return nil, err
	}
	nodes = slices.Insert(nodes, 0,
		view.Node{Name: ".", ID: n.ID, Mode: syscall.S_IFDIR, Volatile: true},
		view.Node{Name: "..", Mode: syscall.S_IFDIR, Volatile: true})
	s.listings.mu.Lock()
	defer s.listings.mu.Unlock()
	s.listings.open[h] = nodes
	return nodes, nil
}
