package fs

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/fs/view"
)

// maxRead is the most that one request asks for, and all that the kernel reads ahead. It must never shrink,
// because a server that takes over a mount inherits the first server's value.
const maxRead = 128 << 10

// A Connection is the kernel's side of a mount. It lives for as long as any
// process holds Device, and one server after another can serve it.
type Connection struct {
	Device *os.File
	Dir    string
	// InitRequest is FUSE's INIT request, which the kernel sends only once.
	InitRequest []byte
}

// DisablePolling teaches the kernel that files on the mount cannot be polled, by polling the file that go-fuse
// provides for that. The Go runtime polls each file that it opens, and a server that did so on its own mount
// would deadlock. The caller must not be the server.
func (c Connection) DisablePolling() {
	if fd, err := unix.Open(c.Dir+"/.go-fuse-epoll-hack", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) // Only the request matters.
		_ = unix.Close(fd)
	}
}

// Serve answers the requests of conn until it is unmounted, and counts them in
// traffic. It calls ready once it can. No other server may be running.
func Serve(conn Connection, c *cache.Cache, log *slog.Logger, traffic *Traffic, ready func()) error {
	readView, err := c.ReadView()
	if err != nil {
		return err
	}
	debug.SetGCPercent(200) // Bursts are short, and the heap is freed after each.
	s := &server{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		viewTracker:   &viewTracker{cache: c, tasks: newBackgroundTasks(c, log), log: log},
		listings:      listings{last: rand.Uint64() / 2, open: map[handle]listing{}},
		owner:         fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
	}
	s.now.Store(&view.View{Tree: view.New(c, conn.Dir), ReadView: readView})
	s.kernel, err = attach(conn, fuse.NewProtocolServer(s, &fuse.MountOptions{
		MaxWrite:      maxRead,
		MaxBackground: 64,
		Logger:        slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}), traffic)
	if err != nil {
		return fmt.Errorf("serving %s: %w", conn.Dir, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go s.tasks.repairLoop(ctx)
	go s.watch(ctx)
	ready()
	defer runtime.KeepAlive(conn.Device)
	return s.kernel.serve()
}

// watch checks the cache every second, so that the server notices changes even without requests.
func (s *server) watch(ctx context.Context) {
	if s.kernel.inherited {
		s.evictInherited()
	}
	for ticks := time.Tick(time.Second); ctx.Err() == nil; <-ticks {
		s.catchUp()
		s.evict()
		s.tasks.freeMemoryIfIdle()
	}
}
