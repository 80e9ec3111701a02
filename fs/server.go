// Package fs serves a cache's tree over FUSE.
//
// Almost all of the tree never changes, and the kernel is told so: it may keep
// names, attributes and pages for good, and it opens files without asking. A
// warm JVM therefore sends the server nothing.
package fs

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/fs/view"
)

const (
	forever = 365 * 24 * time.Hour
	block   = 4096
)

// A server answers the kernel. It keeps nothing that another server would need
// in order to take over, and every request can be answered twice.
type server struct {
	fuse.RawFileSystem // It answers the requests that server does not implement.
	*viewTracker
	listings  listings
	readahead readahead
	rootPerms rootPermissions
	owner     fuse.Owner
}

// status turns an error into an errno. Whatever is unexpected becomes EIO, and
// the log has its cause.
func (s *server) status(err error) fuse.Status {
	s.tasks.busy.Store(true)
	if err == nil {
		return fuse.OK
	}
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // A wrapped errno is about some other file.
		return fuse.Status(errno)
	}
	if errors.Is(err, cache.ErrNotFound) {
		return fuse.Status(syscall.ESTALE) // ESTALE makes the kernel look the path up again.
	}
	s.log.Error("request failed", "error", err)
	s.kernel.traffic.Failures.Add(1)
	s.tasks.requestRepair(err)
	return fuse.EIO
}

// fromSelf reports whether a request comes from a thread of this process, which
// happens when a source lies on the mount or holds it.
func fromSelf(in *fuse.InHeader) bool { return unix.Tgkill(os.Getpid(), int(in.Pid), 0) == nil }

func (s *server) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	_, parent, err := s.folder(view.ID(in.NodeId))
	if err != nil {
		return s.status(err)
	}
	child, err := parent.Lookup(name)
	switch {
	case err == nil:
		return s.status(s.fillEntry(out, child))
	case !errors.Is(err, cache.ErrNotFound):
		return s.status(err)
	case parent.ID.Grows():
		return fuse.ENOENT
	}
	out.SetEntryTimeout(forever) // With node 0, the kernel remembers that the name is absent.
	return fuse.OK
}

// folder returns a node whose children are as the cache has them now.
func (s *server) folder(id view.ID) (view.View, view.Node, error) {
	if id.Grows() {
		s.catchUp()
	}
	return s.resolve(id)
}

func (s *server) fillEntry(out *fuse.EntryOut, n view.Node) error {
	timeout, err := s.fillAttr(&out.Attr, n)
	if err == nil {
		out.NodeId = uint64(n.ID)
		out.SetEntryTimeout(timeout)
		out.SetAttrTimeout(timeout)
	}
	return err
}

func (s *server) fillAttr(out *fuse.Attr, n view.Node) (timeout time.Duration, err error) {
	size, mtime, err := n.Stat()
	if err != nil {
		return 0, err
	}
	*out = fuse.Attr{
		Ino: uint64(n.ID), Mode: n.Mode, Owner: s.owner,
		Size: uint64(size), Blocks: uint64(size+511) / 512, Blksize: block,
		Nlink: 1, // For a folder, 1 tells find that the number of subfolders is unknown.
	}
	out.SetTimes(&mtime, &mtime, &mtime)
	switch {
	case n.ID == view.RootID:
		s.rootPerms.apply(s.cache.Path(), out)
		return rootTimeout, nil
	case n.Volatile:
		return 0, nil
	}
	return forever, nil
}

func (s *server) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	_, n, err := s.resolve(view.ID(in.NodeId))
	if err != nil {
		return s.status(err)
	}
	timeout, err := s.fillAttr(&out.Attr, n)
	out.SetTimeout(timeout)
	return s.status(err)
}

func (s *server) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	_, n, err := s.resolve(view.ID(in.NodeId))
	if err != nil {
		return nil, s.status(err)
	}
	target, err := n.Target(view.Reader{PID: int(in.Pid), UID: int(in.Uid), IsServer: fromSelf(in)})
	return []byte(target), s.status(err)
}

// Open returns ENOSYS, after which the kernel opens files without asking and keeps their pages.
func (*server) Open(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status { return fuse.ENOSYS }

// Flush returns ENOSYS, after which closing a file needs no request either.
func (*server) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

func (s *server) Read(_ <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	v, n, err := s.resolve(view.ID(in.NodeId))
	if err != nil {
		return nil, s.status(err)
	}
	content, err := n.Open()
	if err != nil {
		return nil, s.status(err)
	}
	// The kernel takes a short reply for the end of the file, so it is all or nothing.
	buf = buf[:min(int64(in.Size), max(content.Size()-int64(in.Offset), 0))]
	if count, err := content.ReadAt(buf, int64(in.Offset)); count < len(buf) {
		return nil, s.status(err)
	}
	if in.Offset == 0 {
		s.readAhead(v, n)
	}
	s.served(int64(len(buf)))
	return fuse.ReadResultData(buf), s.status(nil)
}

func (s *server) served(bytes int64) {
	s.tasks.served.Add(bytes)
	s.kernel.traffic.Bytes.Add(bytes)
}

func (s *server) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	if !view.IsXattr(name) { // ls -l and exec ask for other attributes.
		return 0, fuse.ENODATA
	}
	s.catchUp()
	v, n, err := s.resolve(view.ID(in.NodeId))
	if err != nil {
		return 0, s.status(err)
	}
	value, err := v.Xattr(n, name)
	if err != nil {
		return 0, s.status(err)
	}
	return reply(dest, []byte(value))
}

func (s *server) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dest []byte) (uint32, fuse.Status) {
	_, n, err := s.resolve(view.ID(in.NodeId))
	if err != nil {
		return 0, s.status(err)
	}
	return reply(dest, n.Xattrs())
}

func reply(dest, value []byte) (uint32, fuse.Status) {
	if copy(dest, value) < len(value) {
		return uint32(len(value)), fuse.ERANGE
	}
	return uint32(len(value)), fuse.OK
}

// StatFs also serves as a ping. Other processes use it to check that the server is alive, and to make it evict
// what they have removed.
func (s *server) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	s.catchUp()
	s.evict()
	readView := s.now.Load().ReadView
	limits, _ := readView.Limits() // A damaged cache yields the defaults.
	free := uint64(max(limits.Hard-readView.Size(), 0)) / block
	*out = fuse.StatfsOut{Bsize: block, Frsize: block, Blocks: uint64(limits.Hard) / block, Bfree: free, Bavail: free, NameLen: 1024}
	return fuse.OK
}
