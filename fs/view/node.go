package view

import (
	"bytes"
	"io"
	"slices"
	"syscall"
	"time"

	"classfs/cache"
)

// A Node is a file, folder or link of the tree. Nodes are cheap values, made
// when they are asked for.
type Node struct {
	ID    ID
	Name  string
	Mode  uint32 // Mode is st_mode of stat(2).
	size  int64
	mtime int64 // mtime is in seconds since 1970.

	// Siblings is the range of IDs in the folder that holds a file of a jar or a VM, in listing order. It is
	// zero for any other node.
	Siblings struct{ First, Last ID }
	// Volatile marks a node whose name and attributes the kernel must ask for each time.
	Volatile bool

	list   func() ([]Node, error)
	lookup func(name string) (Node, error) // lookup is set if there is a quicker way than list.
	open   func() (*io.SectionReader, error)
	target func(Reader) (string, error)
	stat   func() (int64, time.Time, error) // stat is set if the size is costly to compute.
	xattrs *xattrSource
}

// The modes are writable, so that a copy of the tree is an ordinary one. The mount itself is read-only.
const (
	modeFolder  = syscall.S_IFDIR | 0o755
	modeFile    = syscall.S_IFREG | 0o644
	modeProgram = syscall.S_IFREG | 0o755
	modeLink    = syscall.S_IFLNK | 0o777
)

// List returns the children of a folder, in a fixed order.
func (n Node) List() ([]Node, error) {
	if n.list == nil {
		return nil, syscall.ENOTDIR
	}
	return n.list()
}

// Lookup returns a child of a folder, or [cache.ErrNotFound].
func (n Node) Lookup(name string) (Node, error) {
	if n.lookup != nil {
		return n.lookup(name)
	}
	return n.find(func(child Node) bool { return child.Name == name })
}

// part returns n or the child of it that has this ID.
func (n Node) part(id ID) (Node, error) {
	if n.ID == id {
		return n, nil
	}
	return n.find(func(child Node) bool { return child.ID == id })
}

func (n Node) find(match func(Node) bool) (Node, error) {
	children, err := n.List()
	if err != nil {
		return Node{}, err
	}
	if i := slices.IndexFunc(children, match); i >= 0 {
		return children[i], nil
	}
	return Node{}, cache.ErrNotFound
}

// Stat returns the size of n and when it was modified.
func (n Node) Stat() (size int64, mtime time.Time, err error) {
	if n.stat != nil {
		return n.stat()
	}
	return n.size, time.Unix(n.mtime, 0), nil
}

// Open returns the content of a file.
func (n Node) Open() (*io.SectionReader, error) {
	if n.open == nil {
		return nil, syscall.EINVAL
	}
	return n.open()
}

// Target returns what a link points to for a reader.
func (n Node) Target(r Reader) (string, error) {
	if n.target == nil {
		return "", syscall.EINVAL
	}
	return n.target(r)
}

func folder(id ID, name string, mtime int64, list func() ([]Node, error)) Node {
	return Node{ID: id, Name: name, Mode: modeFolder, mtime: mtime, list: list}
}

func link(id ID, name string, mtime int64, target string) Node {
	return Node{
		ID: id, Name: name, Mode: modeLink, size: int64(len(target)), mtime: mtime,
		target: func(Reader) (string, error) { return target, nil },
	}
}

// text returns a file whose content is made when it is needed.
func text(id ID, name string, mtime int64, content func() []byte) Node {
	return Node{
		ID: id, Name: name, Mode: modeFile,
		stat: func() (int64, time.Time, error) { return int64(len(content())), time.Unix(mtime, 0), nil },
		open: func() (*io.SectionReader, error) { return readerOf(content()), nil },
	}
}

func readerOf(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}

func (v View) stored(id ID, name string, mtime int64, content cache.Content) Node {
	return Node{
		ID: id, Name: name, Mode: modeFile, size: content.Size, mtime: mtime,
		open: func() (*io.SectionReader, error) { return v.ReadView.Open(content.Blob) },
	}
}

func (n Node) with(f *xattrSource) Node {
	n.xattrs = f
	return n
}
