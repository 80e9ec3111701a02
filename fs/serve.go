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

// maxRead is the most that one request asks for, and all that the kernel reads
// ahead. It must never shrink: a server lives with what the first one agreed to.
const maxRead = 128 << 10

// A Connection is the kernel's side of a mount. It lives for as long as any
// process holds Device, and one server after another can serve it.
type Connection struct {
	Device *os.File
	Dir    string
	// Greeting is the INIT request, which the kernel sends only once.
	Greeting []byte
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

// Serve answers the requests of conn until it is unmounted, and counts them in
// traffic. It calls ready once it can. No other server may be running.
func Serve(conn Connection, c *cache.Cache, log *slog.Logger, traffic *Traffic, ready func()) error {
	snapshot, err := c.ReadView()
	if err != nil {
		return err
	}
	debug.SetGCPercent(200) // bursts are short, and the heap is given back after each
	s := &server{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		timeline:      &timeline{cache: c, chores: newChores(c, log), log: log},
		listings:      listings{last: rand.Uint64() / 2, open: map[handle]listing{}},
		owner:         fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
	}
	s.now.Store(&view.View{Tree: view.New(c, conn.Dir), ReadView: snapshot})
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
	go s.chores.mend(ctx)
	go s.watch(ctx)
	ready()
	defer runtime.KeepAlive(conn.Device)
	return s.kernel.serve()
}

// watch notices what has happened to the cache while no request came.
func (s *server) watch(ctx context.Context) {
	if s.kernel.inherited {
		s.evictInherited()
	}
	for ticks := time.Tick(time.Second); ctx.Err() == nil; <-ticks {
		s.catchUp()
		s.evict()
		s.chores.shedIfIdle()
	}
}
