package fs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/fs/view"
)

// maxRead is the most that one request asks for.
const maxRead = 128 << 10

// A Connection is the kernel's side of a mount. It lives for as long as any
// process holds Device, and one server after another can serve it.
type Connection struct {
	Device *os.File
	Dir    string
	// Greeting is the INIT request, which the kernel sends only once.
	Greeting []byte
}

// Serve answers the requests of conn until it is unmounted. It calls ready once
// it can. No other server may be running.
func Serve(conn Connection, c *cache.Cache, log *slog.Logger, ready func()) error {
	snapshot, err := c.Snapshot()
	if err != nil {
		return err
	}
	s := &server{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		timeline:      &timeline{cache: c, log: log},
		listings:      listings{last: rand.Uint64() / 2, open: map[handle][]view.Node{}},
		owner:         fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
		log:           log,
	}
	s.now.Store(&view.View{Tree: view.New(c, conn.Dir), Snapshot: snapshot})
	s.kernel, err = attach(conn, s, &fuse.MountOptions{
		MaxWrite:      maxRead,
		MaxBackground: 64,
		DisableSplice: true, // replies come from memory
		Logger:        slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	})
	if err != nil {
		return fmt.Errorf("serving %s: %w", conn.Dir, err)
	}
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	go s.tidy(ticker.C)
	ready()
	s.kernel.Serve()
	return nil
}

// tidy lets go of replaced files, and of the heap that a burst of reads left:
// the server's memory counts against what sharing saves.
func (s *server) tidy(ticks <-chan time.Time) {
	var stats debug.GCStats
	var before, freedAt int64
	for range ticks {
		s.catchUp()
		s.evict()
		if debug.ReadGCStats(&stats); stats.NumGC == before && stats.NumGC != freedAt {
			debug.FreeOSMemory()
			freedAt = stats.NumGC + 1
		}
		before = stats.NumGC
	}
}

// attach starts go-fuse on a connection that may be in use already. It insists
// on reading INIT first, so it is given the saved one through a socket, whose
// descriptor is then made to mean the device.
func attach(conn Connection, raw fuse.RawFileSystem, options *fuse.MountOptions) (*fuse.Server, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs, ours := pair[0], os.NewFile(uintptr(pair[1]), "greeting")
	defer ours.Close()
	if _, err := ours.Write(conn.Greeting); err != nil {
		return nil, err
	}
	kernel, err := fuse.NewServer(raw, fmt.Sprintf("/dev/fd/%d", theirs), options)
	if err != nil {
		return nil, err
	}
	answer := make([]byte, 1024)
	n, err := ours.Read(answer)
	if err != nil {
		return nil, err
	}
	// ENOENT: an earlier server has answered.
	if _, err := conn.Device.Write(answer[:n]); err != nil && !errors.Is(err, unix.ENOENT) {
		return nil, err
	}
	// EINVAL: before Linux 6.9, what a dead server had read stays unanswered.
	if _, err := conn.Device.Write(resendNotice()); err != nil && !errors.Is(err, unix.EINVAL) {
		return nil, err
	}
	return kernel, unix.Dup3(int(conn.Device.Fd()), theirs, unix.O_CLOEXEC)
}

// resendNotice asks the kernel to queue again all requests that were read and
// not answered. It is a bare reply header: length, code, and no request number.
func resendNotice() []byte {
	const size, fuseNotifyResend = 16, 7
	notice := make([]byte, size)
	binary.NativeEndian.PutUint32(notice, size)
	binary.NativeEndian.PutUint32(notice[4:], fuseNotifyResend)
	return notice
}
