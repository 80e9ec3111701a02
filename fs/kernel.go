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
	inherited bool // from an earlier server
}

// attach starts go-fuse on a connection that may be in use already. It insists
// on reading INIT first, so it is given the saved one through a socket, whose
// descriptor is then made to mean the device.
func attach(conn Connection, raw fuse.RawFileSystem, options *fuse.MountOptions) (kernel, error) {
	var k kernel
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
	_, err = conn.Device.Write(answer[:n])
	if k.inherited = errors.Is(err, unix.ENOENT); k.inherited { // INIT has had its answer
		if _, err = conn.Device.Write(resendNotice()); errors.Is(err, unix.EINVAL) {
			err = nil // before Linux 6.9, what a dead server had read stays unanswered
		}
	}
	if err != nil {
		return k, err
	}
	return k, unix.Dup3(int(conn.Device.Fd()), theirs, unix.O_CLOEXEC)
}

// resendNotice asks the kernel to queue again all requests that were read and
// not answered. It is a bare reply header: length, code, and no request number.
func resendNotice() []byte {
	const size = 16
	notice := make([]byte, size)
	binary.NativeEndian.PutUint32(notice, size)
	binary.NativeEndian.PutUint32(notice[4:], -fuse.NOTIFY_RESEND)
	return notice
}

// forgetUnused has the kernel forget all in a section that no process holds.
func (k kernel) forgetUnused(section view.Node) { k.EntryNotify(uint64(view.RootID), section.Name) }

// DisablePolling has the kernel learn that files here cannot be polled, by
// polling the one that go-fuse provides for that. Go polls each file that it
// opens, and cannot answer itself meanwhile. The caller must not be the server.
func (c Connection) DisablePolling() {
	if fd, err := unix.Open(c.Dir+"/.go-fuse-epoll-hack", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) // only the request matters
		_ = unix.Close(fd)
	}
}
