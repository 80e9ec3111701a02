// Package builder turns the class lists in a cache's spool into archives. It
// never runs an application or its agents.
package builder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/cache/annex"
	"classfs/cache/procs"
	"classfs/cache/upkeep"
	"classfs/vmshim/host"
	"classfs/vmshim/process"
	"classfs/vmshim/spool"
)

// Command is the hidden subcommand by which the binary must call [Background],
// with the cache's path.
const Command = "build"

// minRoom is the memory that must be free, so that a build does not get the
// application killed.
const minRoom = 400 << 20

// OpenLog returns the log that CLASSFS_LOG asks for, which by default is none.
func OpenLog() *slog.Logger {
	if path := os.Getenv("CLASSFS_LOG"); path != "" {
		if f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			return slog.New(slog.NewTextHandler(f, nil)).With("pid", os.Getpid())
		}
	}
	return slog.New(slog.DiscardHandler)
}

func spoolOf(cachePath string) spool.Spool { return spool.Spool{Annex: annex.Of(cachePath)} }

// tryLock takes the builder's lock only if it is free.
func tryLock(s spool.Spool) (*os.File, error) {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	return s.Lock(now)
}

// Start detaches a builder, unless one is at work or this is no place for one.
// The work then waits for a later launch, or for [Wait].
func Start(cachePath string) error {
	if !process.CanDetach() || host.Room() < minRoom {
		return nil
	}
	lock, err := tryLock(spoolOf(cachePath))
	if errors.Is(err, cache.ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := lock.Close(); err != nil {
		return err
	}
	var env []string
	if log := os.Getenv("CLASSFS_LOG"); log != "" {
		env = append(env, "CLASSFS_LOG="+cache.Absolute(log))
	}
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" { // the JDK may need it
		env = append(env, "LD_LIBRARY_PATH="+libraries)
	}
	return process.Detach(env, Command, cachePath)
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
	process.Yield()
	c, err := cache.Open(cachePath)
	if err != nil {
		return err
	}
	if err := annex.CheckTrust(c.Path()); err != nil {
		return err
	}
	b := builder{cache: c, spool: spoolOf(c.Path()), log: OpenLog(), background: true}
	// A launch that saw the lock held may have left work just as we finished.
	for more := true; more && ctx.Err() == nil; more = b.spool.Due() || len(b.pending()) > 0 {
		lock, err := tryLock(b.spool)
		if err != nil {
			return err
		}
		if err := errors.Join(b.drain(ctx), lock.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Wait finishes all pending work, waiting for any other builder first. It
// returns why builds failed, whichever builder it was; they are work done too.
func Wait(ctx context.Context, c *cache.Cache) (failures []string, err error) {
	// A job names the java to run.
	if err := annex.CheckTrust(c.Path()); err != nil {
		return nil, fmt.Errorf("%s: not safe to run code from: %w", c.Path(), err)
	}
	b := builder{cache: c, spool: spoolOf(c.Path()), log: OpenLog()}
	pending := b.spool.Pending()
	lock, err := b.spool.Lock(ctx)
	if err != nil && !b.spool.Due() && len(pending) == 0 && ctx.Err() == nil {
		return nil, nil // a read-only cache
	}
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	err = b.drain(ctx)
	for _, w := range pending {
		if cause, _ := b.spool.Failure(w.Slot); cause != "" {
			failures = append(failures, cause)
		}
	}
	return failures, err
}

type builder struct {
	cache      *cache.Cache
	spool      spool.Spool
	log        *slog.Logger
	background bool
	overdue    []string // slots that were built though their JVMs never went quiet
}

// maxWait is how long a JVM that never goes quiet can put its archive off.
const maxWait = time.Minute

// errPostponed ends a builder and leaves the work: it is no fault of the job's.
var errPostponed = errors.New("the build was put off")

func (b *builder) pending() []spool.Work {
	return slices.DeleteFunc(b.spool.Pending(), func(w spool.Work) bool { return slices.Contains(b.overdue, w.Slot) && !w.Ripe() })
}

// drain works until nothing is pending. Its caller holds the lock.
func (b *builder) drain(ctx context.Context) error {
	for deadline := time.Now().Add(maxWait); ; {
		if err := b.runErrands(ctx); err != nil {
			return err
		}
		pending := b.pending()
		if len(pending) == 0 {
			return nil
		}
		next := slices.IndexFunc(pending, spool.Work.Ripe)
		if next < 0 && time.Now().After(deadline) {
			next, b.overdue = 0, append(b.overdue, pending[0].Slot)
		}
		if next >= 0 {
			if err := b.work(ctx, pending[next]); err != nil {
				return err
			}
			continue
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (b *builder) runErrands(ctx context.Context) error {
	if java, asked := b.spool.Take(spool.Probe); asked {
		if err := probe(ctx, b.spool.Annex, java); err != nil {
			b.log.Warn("probing a JDK", "java", java, "error", err)
		}
	}
	if _, asked := b.spool.Take(spool.Collect); asked {
		result, err := upkeep.Collect(ctx, b.cache, upkeep.Request{})
		if err != nil {
			return err
		}
		b.log.Info("collected", "before", result.Before, "after", result.After, "damage", errors.Join(result.Damage...))
	}
	return nil
}

func (b *builder) work(ctx context.Context, w spool.Work) error {
	job, err := b.spool.Job(w.Slot)
	if err != nil { // recordings that no job asks for
		return w.Done()
	}
	if b.background && host.Room() < minRoom {
		return errPostponed
	}
	start := time.Now()
	built, err := b.build(ctx, job, w)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errPostponed):
		return err
	case errors.Is(err, errOutdated):
		b.log.Info("dropped a job", "slot", job.Slot, "why", err)
		err = nil
	case err != nil:
		b.log.Warn("build failed", "slot", job.Slot, "error", err)
		_ = b.spool.Annex.Count(annex.BuildFailed) // a count is not worth a second failure
		err = b.spool.Fail(job.Slot, fmt.Errorf("%s: %w", describe(job), err))
	case built:
		b.log.Info("built", "slot", job.Slot, "for", describe(job), "took", time.Since(start))
		err = errors.Join(b.spool.Forgive(job.Slot), b.spool.Annex.Count(annex.Built))
	}
	return errors.Join(err, w.Done(), upkeep.IfOver(ctx, b.cache))
}

func describe(job *spool.Job) string {
	if len(job.Jars) > 0 {
		return job.Jars[0].Path
	}
	return job.Start[len(job.Start)-1]
}
