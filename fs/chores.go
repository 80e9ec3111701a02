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
	// mendPause spaces collections out: each reads the whole cache, and may not help.
	mendPause = time.Minute
	// muchData is how much must have been served for the cache file's pages to
	// be worth dropping, though the next launch has to read some of them again.
	muchData = 8 << 20
)

// chores is the work that a server does apart from requests.
type chores struct {
	cache  *cache.Cache
	log    *slog.Logger
	needed chan maintenance.Request

	busy    atomic.Bool  // since the last look
	served  atomic.Int64 // bytes, since pages were last dropped
	wasBusy bool
}

func newChores(c *cache.Cache, log *slog.Logger) *chores {
	return &chores{cache: c, log: log, needed: make(chan maintenance.Request, 1)}
}

// report asks for a collection if that can cure err.
func (c *chores) report(err error) {
	if full := errors.Is(err, cache.ErrFull); full || errors.Is(err, cache.ErrDamaged) {
		select {
		case c.needed <- maintenance.Request{OnlyRepair: !full}:
		default:
		}
	}
}

// mend runs the collections that are asked for, until ctx ends.
func (c *chores) mend(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case req := <-c.needed:
			if result, err := maintenance.Collect(ctx, c.cache, req); err != nil {
				c.log.Error("mending the cache", "error", err)
			} else {
				c.log.Warn("mended the cache", "reloaded", result.Reloaded, "lost", result.Lost)
			}
			c.busy.Store(true)
			time.Sleep(mendPause)
		}
	}
}

// shedIfIdle gives back what a burst of requests left, if that has ended since
// the last call: the server's memory counts against what sharing saves, and
// what it served is in the page cache a second time, under the mount.
func (c *chores) shedIfIdle() {
	busy := c.busy.Swap(false)
	if c.wasBusy && !busy {
		if c.served.Load() >= muchData {
			c.served.Store(0)
			if err := c.cache.DropPages(); err != nil {
				c.log.Warn("dropping the cache's pages", "error", err)
			}
		}
		debug.FreeOSMemory()
	}
	c.wasBusy = busy
}
