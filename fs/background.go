package fs

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"classfs/cache"
	"classfs/cache/maintenance"
)

const (
	// repairPause is the least time between collections. Each reads the whole cache, and may not help.
	repairPause = time.Minute
	// dropPagesAfter is how many bytes must have been served before the cache file's pages are dropped.
	// Dropping has a cost, since the next launch reads some of them again.
	dropPagesAfter = 8 << 20
)

// backgroundTasks repairs the cache and frees memory while a server runs.
type backgroundTasks struct {
	cache  *cache.Cache
	log    *slog.Logger
	needed chan maintenance.Request

	busy    atomic.Bool  // busy says that there was work since the last idle check.
	served  atomic.Int64 // served counts the bytes since pages were last dropped.
	wasBusy bool
}

func newBackgroundTasks(c *cache.Cache, log *slog.Logger) *backgroundTasks {
	return &backgroundTasks{cache: c, log: log, needed: make(chan maintenance.Request, 1)}
}

// requestRepair asks for a garbage collection if that can fix err.
func (b *backgroundTasks) requestRepair(err error) {
	if full := errors.Is(err, cache.ErrFull); full || errors.Is(err, cache.ErrDamaged) {
		select {
		case b.needed <- maintenance.Request{OnlyRepair: !full}:
		default:
		}
	}
}

// repairLoop runs the requested collections until ctx ends.
func (b *backgroundTasks) repairLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case req := <-b.needed:
			if result, err := maintenance.Collect(ctx, b.cache, req); err != nil {
				b.log.Error("mending the cache", "error", err)
			} else {
				b.log.Warn("mended the cache", "reloaded", result.Reloaded, "lost", result.Lost)
			}
			b.busy.Store(true)
			time.Sleep(repairPause)
		}
	}
}

// freeMemoryIfIdle frees memory if a burst of requests has ended since the last call. The server's heap counts
// against what sharing saves, and the content that it served is now in the page cache twice.
func (b *backgroundTasks) freeMemoryIfIdle() {
	busy := b.busy.Swap(false)
	if b.wasBusy && !busy {
		if b.served.Load() >= dropPagesAfter {
			b.served.Store(0)
			if err := b.cache.DropPages(); err != nil {
				b.log.Warn("dropping the cache's pages", "error", err)
			}
		}
		debug.FreeOSMemory()
	}
	b.wasBusy = busy
}
