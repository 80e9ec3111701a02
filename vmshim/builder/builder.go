// Package builder turns the class lists in a cache's queue into archives. It
// never runs an application or its agents.
package builder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/queue"
)

// OpenLog returns the log that CLASSFS_LOG asks for, which by default is none.
func OpenLog(env cmdline.Environment) *slog.Logger {
	if path := env.Get("CLASSFS_LOG"); path != "" {
		if f, err := os.OpenFile(env.Path(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			return slog.New(slog.NewTextHandler(f, nil)).With("pid", os.Getpid())
		}
	}
	return slog.New(slog.DiscardHandler)
}

func queueOf(cachePath string) queue.Queue { return queue.Queue{Sidecar: sidecar.Of(cachePath)} }

// Wait finishes all pending work, which it takes over from a detached builder. It
// returns why builds failed, whichever builder it was; a failed build is no error.
func Wait(ctx context.Context, c *cache.Cache) (failures []string, err error) {
	// A job names the java to run.
	if err := sidecar.CheckTrust(c.Path()); err != nil {
		return nil, fmt.Errorf("%s: not safe to run code from: %w", c.Path(), err)
	}
	b := builder{cache: c, queue: queueOf(c.Path()), log: OpenLog(cmdline.CurrentEnvironment())}
	pending := b.queue.Pending()
	lock, err := b.queue.TakeOver(ctx)
	if err != nil && !b.queue.Due() && len(pending) == 0 && ctx.Err() == nil {
		return nil, nil // a read-only cache
	}
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	_ = os.RemoveAll(cache.ScratchPath(c.Path(), "build")) // else the next build says why not
	err = b.drain(ctx)
	for _, w := range pending {
		if cause, _ := b.queue.Failure(w.SpecKey); cause != "" {
			failures = append(failures, cause)
		}
	}
	return failures, err
}

type builder struct {
	cache         *cache.Cache
	queue         queue.Queue
	log           *slog.Logger
	priorityGuard *priorityGuard // nil unless it is detached
	overdue       []string       // These keys were built though their JVMs never went quiet.
}

// maxWait is how long a JVM that never goes quiet can put its archive off.
const maxWait = time.Minute

// errPostponed ends a builder and leaves the work: it is no fault of the job's.
var errPostponed = errors.New("the build was put off")

func (b *builder) pending() []queue.Work {
	return slices.DeleteFunc(b.queue.Pending(), func(w queue.Work) bool { return slices.Contains(b.overdue, w.SpecKey) && !w.Ready() })
}

// drain works until nothing is pending. Its caller holds the lock.
func (b *builder) drain(ctx context.Context) error {
	for deadline := time.Now().Add(maxWait); ; {
		if err := b.runTasks(ctx); err != nil {
			return err
		}
		pending := b.pending()
		if len(pending) == 0 {
			return nil
		}
		next := slices.IndexFunc(pending, queue.Work.Ready)
		if next < 0 && time.Now().After(deadline) {
			next, b.overdue = 0, append(b.overdue, pending[0].SpecKey)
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

func (b *builder) runTasks(ctx context.Context) error {
	defer b.priorityGuard.startTimer()()
	if java, asked := b.queue.TakeTask(queue.Probe); asked {
		if err := probe(ctx, b.queue.Sidecar, java); err != nil {
			b.log.Warn("probing a JDK", "java", java, "error", err)
		}
	}
	if _, asked := b.queue.TakeTask(queue.Collect); asked {
		result, err := maintenance.Collect(ctx, b.cache, maintenance.Request{})
		if err != nil {
			return err
		}
		b.log.Info("collected", "before", result.Before, "after", result.After, "damage", errors.Join(result.Damage...))
	}
	return nil
}

func (b *builder) work(ctx context.Context, w queue.Work) error {
	job, err := b.queue.Job(w.SpecKey)
	if err != nil { // recordings that no job asks for
		return w.Done()
	}
	if b.priorityGuard != nil && !CanSpare() {
		return errPostponed
	}
	defer b.priorityGuard.startTimer()()
	start := time.Now()
	built, err := b.build(ctx, job, w)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errPostponed):
		return err
	case errors.Is(err, errOutdated):
		b.log.Info("dropped a job", "key", w.SpecKey, "why", err)
		err = nil
	case err != nil:
		b.log.Warn("build failed", "key", w.SpecKey, "error", err)
		_ = b.queue.Sidecar.Count(sidecar.BuildFailed) // a count is not worth a second failure
		err = b.queue.Fail(w.SpecKey, fmt.Errorf("%s: %w", describe(job.Spec), err))
	case built:
		b.log.Info("built", "key", w.SpecKey, "for", describe(job.Spec), "took", time.Since(start))
		err = errors.Join(b.queue.ClearFailures(w.SpecKey), b.queue.Sidecar.Count(sidecar.Built))
	}
	return errors.Join(err, w.Done(), maintenance.DropSuperseded(ctx, b.cache), maintenance.CollectIfOverLimit(ctx, b.cache))
}

func describe(spec archive.Spec) string {
	if len(spec.Jars) > 0 && spec.Mode == cmdline.Jar {
		return spec.Jars[0].Path
	}
	return spec.Name()
}
