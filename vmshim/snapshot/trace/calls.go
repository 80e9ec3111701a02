package trace

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

// An effect is what a system call does with the path that it is given.
type effect uint8

const (
	opens effect = iota + 1 // Its flags follow the path.
	probes
	readsLink
	lists // It has a descriptor and no path.
	makes
	changes
	renames // It is as changes, but its path follows another and no descriptor.
)

// A call says what a system call does, and which of its arguments is the path.
// Any but the first is relative to the descriptor before it.
type call struct {
	effect effect
	path   int
}

func callOf(number uint64) call {
	switch number {
	case unix.SYS_OPENAT:
		return call{opens, 1}
	case unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2:
		return call{probes, 1}
	case unix.SYS_READLINKAT:
		return call{readsLink, 1}
	case unix.SYS_GETDENTS64:
		return call{lists, 0}
	case unix.SYS_MKDIRAT:
		return call{makes, 1}
	case unix.SYS_UNLINKAT:
		return call{changes, 1}
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return call{changes, 3}
	}
	return oldCallOf(number)
}

// enter notes what a thread is about to do.
func (f files) enter(thread int, number uint64, args [6]uint64) {
	f.noteDescriptor(thread, number, args)
	c := callOf(number)
	if c.effect == 0 {
		return
	}
	if c.effect == lists {
		f.look(pathOf(thread, int32(args[0])), snapstore.Listing)
		return
	}
	path := stringAt(thread, args[c.path])
	if path == "" { // It is about a descriptor.
		return
	}
	if !filepath.IsAbs(path) {
		dir := int32(unix.AT_FDCWD)
		if c.path > 0 && c.effect != renames {
			dir = int32(args[c.path-1])
		}
		path = pathOf(thread, dir) + "/" + path
	}
	switch c.effect {
	case opens:
		f.open(path, int(args[c.path+1]))
	case probes:
		f.look(path, snapstore.Presence)
	case readsLink:
		f.look(path, snapstore.Target)
	case makes:
		f.create(path)
	default:
		f.keepIfMapped(thread, path)
		f.change(path)
	}
}

// noteDescriptor keeps track of the files that are read, and of the descriptors that are used anywhere but at their end.
func (f files) noteDescriptor(thread int, number uint64, args [6]uint64) {
	switch fd := int(int32(args[0])); number {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_COPY_FILE_RANGE:
		f.noteRead(thread, fd)
	case unix.SYS_SENDFILE:
		f.noteRead(thread, int(int32(args[1])))
	case unix.SYS_MMAP:
		f.noteRead(thread, int(int32(args[4])))
	case unix.SYS_LSEEK:
		if asksPosition := args[1] == 0 && args[2] != unix.SEEK_SET; !asksPosition {
			f.positioned[fd] = true
		}
	case unix.SYS_PWRITE64, unix.SYS_PWRITEV, unix.SYS_PWRITEV2, unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE:
		f.positioned[fd] = true
	case unix.SYS_CLOSE:
		delete(f.positioned, fd)
		delete(f.readFrom, fd)
	}
}

func (f files) noteRead(thread, fd int) {
	if fd < 0 || f.readFrom[fd] {
		return
	}
	f.readFrom[fd] = true
	if path := pathOf(thread, int32(fd)); filepath.IsAbs(path) {
		f.read[path] = true
	}
}

func pathOf(thread int, descriptor int32) string {
	link := fmt.Sprintf("/proc/%d/fd/%d", thread, descriptor)
	if descriptor == unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/cwd", thread)
	}
	path, _ := os.Readlink(link) // The call will fail too.
	return path
}

func stringAt(thread int, address uint64) string {
	buf := make([]byte, unix.PathMax)
	local := unix.Iovec{Base: &buf[0]}
	local.SetLen(len(buf))
	// It reads as far as memory is mapped, and nothing from a bad pointer.
	_, _ = unix.ProcessVMReadv(thread, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buf)}}, 0)
	text, _, _ := bytes.Cut(buf, []byte{0})
	return string(text)
}
