package fs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"classfs/fs/view"
)

// A kernel is a server's end of a [Connection].
type kernel struct {
	*fuse.Server
	device    *os.File
	inherited bool // from an earlier server
}

// attach starts go-fuse on a connection that may be in use already. It insists
// on reading INIT first, so it is given the saved one through a socket, whose
// descriptor is then made to mean the device.
func attach(conn Connection, raw fuse.RawFileSystem, options *fuse.MountOptions) (kernel, error) {
	k := kernel{device: conn.Device}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return k, err
	}
	theirs, ours := pair[0], os.NewFile(uintptr(pair[1]), "greeting")
	defer ours.Close()
	if _, err := ours.Write(conn.Greeting); err != nil {
		return k, err
	}
	if k.Server, err = fuse.NewServer(raw, fmt.Sprintf("/dev/fd/%d", theirs), options); err != nil {
		return k, err
	}
	answer := make([]byte, 1024)
	n, err := ours.Read(answer)
	if err != nil {
		return k, err
	}
	_, err = k.device.Write(answer[:n])
	if k.inherited = errors.Is(err, unix.ENOENT); k.inherited { // INIT has had its answer
		// Have the requests that were read and not answered queued again.
		if err = k.notify(fuse.NOTIFY_RESEND); errors.Is(err, unix.EINVAL) {
			err = nil // before Linux 6.9 they stay unanswered
		}
	}
	if err != nil {
		return k, err
	}
	return k, unix.Dup3(int(k.device.Fd()), theirs, unix.O_CLOEXEC)
}

// notify sends a notice that go-fuse has a code but no call for. It is a bare
// reply header: length, code, and no request number.
func (k kernel) notify(code int32) error {
	const size = 16
	notice := make([]byte, size)
	binary.NativeEndian.PutUint32(notice, size)
	binary.NativeEndian.PutUint32(notice[4:], uint32(-code))
	_, err := k.device.Write(notice)
	return err
}

// doubtNames has the kernel ask again for each name before it next uses it.
// Before Linux 6.16 it can only be made to forget all that is not in use.
func (k kernel) doubtNames(sections []view.Node) {
	if k.notify(fuse.NOTIFY_INC_EPOCH) != nil {
		for _, section := range sections {
			k.EntryNotify(uint64(view.RootID), section.Name)
		}
	}
}

// DisablePolling has the kernel learn that files here cannot be polled, by
// polling the one that go-fuse provides for that. Go polls each file that it
// opens, and cannot answer itself meanwhile. The caller must not be the server.
func (c Connection) DisablePolling() {
	if fd, err := unix.Open(c.Dir+"/.go-fuse-epoll-hack", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) // only the request matters
		_ = unix.Close(fd)
	}
}
