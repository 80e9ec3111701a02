package builder

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/process"
	"classfs/vmshim/queue"
)

// Command is the hidden subcommand by which the binary must call [Background],
// with the cache's path.
const Command = "build"

// A builder takes nothing that the application may need. It starts only with
// this much to spare, and ends at once when little is left.
const (
	minMemory, abortMemory   = 400 << 20, 64 << 20
	minThreads, abortThreads = 512, 128
)

// CanSpare reports whether there are memory and threads for a helper beside the application.
func CanSpare() bool { return host.FreeMemory() >= minMemory && host.SpareThreads() >= minThreads }

// tryLock takes the builder's lock only if it is free.
func tryLock(q queue.Queue) (*os.File, error) {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	return q.Lock(now)
}

// Start detaches a builder, unless one is at work or this is no place for one.
// The work then waits for a later launch, or for [Wait].
func Start(cachePath string, env cmdline.Environment) error {
	if !process.CanDetach() || !CanSpare() {
		return nil
	}
	lock, err := tryLock(queueOf(cachePath))
	if errors.Is(err, cache.ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := lock.Close(); err != nil {
		return err
	}
	var vars []string
	if log := env.Get("CLASSFS_LOG"); log != "" {
		vars = append(vars, "CLASSFS_LOG="+env.Path(log))
	}
	if libraries := env.Get("LD_LIBRARY_PATH"); libraries != "" { // the JDK may need it
		vars = append(vars, "LD_LIBRARY_PATH="+libraries)
	}
	return process.Detach(vars, Command, cachePath)
}

// Stop ends this user's detached builder of a cache, and waits for that until ctx ends.
func Stop(ctx context.Context, cachePath string) {
	for _, p := range procs.All() {
		if slices.Equal(p.Args, []string{"classfs", Command, cachePath}) && syscall.Kill(p.PID, syscall.SIGKILL) == nil {
			for len(p.Read("cmdline")) > 0 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
		}
	}
}

// Background is the main function of a detached builder.
func Background(ctx context.Context, cachePath string) error {
	c, err := cache.Open(cachePath)
	if err != nil {
		return err
	}
	if err := sidecar.CheckTrust(c.Path()); err != nil {
		return err
	}
	b := builder{cache: c, queue: queueOf(c.Path()), log: OpenLog(cmdline.CurrentEnvironment()), priorityGuard: &priorityGuard{idle: os.Getenv(starvedVariable) == ""}}
	b.priorityGuard.start(b.queue)
	// A launch that saw the lock held may have left work just as we finished.
	for more := true; more && ctx.Err() == nil; more = b.queue.Due() || len(b.pending()) > 0 {
		lock, err := tryLock(b.queue)
		if err != nil {
			return err
		}
		if err := errors.Join(b.drain(ctx), lock.Close()); err != nil {
			return err
		}
	}
	return nil
}

// starvedVariable is set for a builder that has started again because it got too little CPU time.
const starvedVariable = "CLASSFS_STARVED"

// maxIdle is how long one piece of work may take at idle priority.
const maxIdle = 40 * time.Second

// A priorityGuard is the one thread of a detached builder that keeps its priority, since an
// unprivileged process cannot raise it again. A build is safe to end at any point.
type priorityGuard struct {
	idle     bool
	deadline atomic.Pointer[time.Time] // of the work in hand
}

// start lowers the priority of all other threads.
func (w *priorityGuard) start(q queue.Queue) {
	lowered := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		process.LowerPriority(w.idle)
		close(lowered)
		for range time.Tick(50 * time.Millisecond) {
			switch deadline := w.deadline.Load(); {
			case q.IsAwaited(), host.FreeMemory() < abortMemory, host.SpareThreads() < abortThreads:
				os.Exit(0) // Whoever waits does the work, at their own priority.
			case w.idle && deadline != nil && time.Now().After(*deadline):
				// The new program inherits this thread's priority.
				_ = syscall.Exec("/proc/self/exe", os.Args, append(os.Environ(), starvedVariable+"=1")) // else it goes on as it is
				w.idle = false
			}
		}
	}()
	<-lowered
}

// startTimer notes that a piece of work begins, and returns the function that ends it. w may be nil.
func (w *priorityGuard) startTimer() (done func()) {
	if w == nil {
		return func() {}
	}
	deadline := time.Now().Add(maxIdle)
	w.deadline.Store(&deadline)
	return func() { w.deadline.Store(nil) }
}
