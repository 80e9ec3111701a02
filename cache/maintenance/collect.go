// Package maintenance keeps a cache within its limits and mends its damage, without
// taking anything from under a running JVM.
package maintenance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
)

// A Request says what a collection is for, beyond dropping what is stale,
// damaged or past the soft limit.
type Request struct {
	// Need is room to free below the hard limit.
	Need int64
	// Remove lists classpaths, archives and VMs to drop.
	Remove []cache.ID
	// RemoveSnapshots names snapshots to drop.
	RemoveSnapshots []string
	// OnlyRepair keeps all that is whole and not to be removed.
	OnlyRepair bool
	// Rewrite makes a new file even if nothing is dropped.
	Rewrite bool
}

// Result tells what a collection did.
type Result struct {
	Before, After int64    // bytes, with the sidecar
	Dropped       []string // such as "classpath app"
	Damage        []error
	// Reloaded and Lost name the damaged classpaths that could and could not
	// be made again from their sources.
	Reloaded, Lost []string
}

var errRaced = errors.New("JVMs keep starting on what would be dropped")

// Collect drops what is stale, damaged or least recently used, and gives the
// space back.
func Collect(ctx context.Context, c *cache.Cache, req Request) (*Result, error) {
	for attempt := 1; ; attempt++ {
		r := collection{cache: c, dir: sidecar.Of(c.Path()), req: req, Result: Result{Before: c.Used()}}
		err := r.run(ctx)
		if errors.Is(err, errRaced) && attempt < 3 {
			continue
		}
		if err != nil {
			return nil, err
		}
		r.reload(ctx)
		for _, m := range mounts.Of(c.Path()) {
			_ = m.Ping(time.Second) // a slow server finds out by itself
		}
		r.After = c.Used()
		return &r.Result, nil
	}
}

// CollectIfOverLimit collects if the cache is past its soft limit.
func CollectIfOverLimit(ctx context.Context, c *cache.Cache) error {
	s, err := c.ReadView()
	if err != nil {
		return err
	}
	if limits, err := s.Limits(); err == nil && c.Used() <= limits.Soft {
		return nil
	}
	_, err = Collect(ctx, c, Request{})
	return err
}

// SetLimits changes those limits that are given, collects if need be, and
// returns the limits that then hold.
func SetLimits(ctx context.Context, c *cache.Cache, given cache.Limits) (cache.Limits, error) {
	s, err := c.ReadView()
	if err != nil {
		return given, err
	}
	limits, err := s.Limits()
	if given == (cache.Limits{}) {
		return limits, err
	}
	limits = limits.With(given)
	if err := RetryAfterGC(ctx, c, 0, func() error { return c.SetLimits(ctx, limits) }); err != nil {
		return limits, err
	}
	return limits, CollectIfOverLimit(ctx, c)
}

// RetryAfterGC calls write and, if that finds the cache full or damaged, collects to
// free need bytes and calls it once more.
func RetryAfterGC(ctx context.Context, c *cache.Cache, need int64, write func() error) error {
	err := write()
	if !errors.Is(err, cache.ErrFull) && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, cache.ErrDamaged) {
		return err
	}
	// Dropping everything would be for nothing if it cannot fit at all.
	if s, _ := c.ReadView(); s != nil {
		if limits, _ := s.Limits(); need > limits.Hard {
			need = 0
		}
	}
	if _, err := Collect(ctx, c, Request{Need: need}); err != nil {
		return err
	}
	return write()
}

// Create is cache.Create, but sets aside a cache that is beyond repair and
// starts a new one. It returns where the old one went, if anywhere.
func Create(path string) (c *cache.Cache, aside string, err error) {
	if c, err = cache.Create(path); !errors.Is(err, cache.ErrDamaged) {
		return c, "", err
	}
	if aside, err = cache.SetAside(path); err != nil {
		return nil, "", err
	}
	c, err = cache.Open(path)
	return c, aside, err
}

type collection struct {
	Result
	cache   *cache.Cache
	dir     sidecar.Dir
	req     Request
	chooser *chooser
	broken  []*cache.Classpath
	lock    io.Closer // once launches are held off
}

// holdLaunches keeps JVMs from starting on the cache until the run is over.
func (r *collection) holdLaunches(ctx context.Context) error {
	if r.lock != nil {
		return nil
	}
	lock, err := r.dir.LockExclusive(ctx)
	if err != nil {
		return cache.WithPath(r.dir.Path(), err)
	}
	r.lock = lock
	time.Sleep(5 * time.Millisecond) // exec opens the gate just before it shows the new arguments
	return nil
}

func (r *collection) run(ctx context.Context) error {
	defer func() {
		if r.lock != nil {
			_ = r.lock.Close() // It is only a lock.
		}
	}()
	rewritten := false
	var holdErr error
	err := r.cache.Compact(ctx, cache.Compaction{
		Choose: func(keepSet *cache.KeepSet) bool {
			info, err := os.Stat(r.cache.Path())
			// A full disk has what is dropped freed first, so there the choice cannot be undone.
			if err == nil && r.cache.CheckDisk(info.Size()+info.Size()/16) != nil {
				if holdErr = r.holdLaunches(ctx); holdErr != nil {
					return false
				}
			}
			r.chooser = &chooser{
				KeepSet: keepSet, dir: r.dir, snapStore: snapstore.Of(r.cache.Path()), usage: scanUsage(r.cache.Path()),
				remove: func(id cache.ID) bool { return slices.Contains(r.req.Remove, id) },
			}
			r.chooser.choose(r.req)
			r.Dropped, r.Damage = dropped(keepSet), keepSet.Damage
			r.broken = slices.DeleteFunc(slices.Clone(keepSet.Classpaths), func(p *cache.Classpath) bool {
				return r.chooser.remove(p.ID) || p.Derived || keepSet.Intact(p.ID)
			})
			rewritten = err != nil || r.req.Rewrite || len(r.Dropped) > 0 || len(r.Damage) > 0 || keepSet.Size() < info.Size()/10*9
			if rewritten && r.lock != nil {
				r.makeRoom()
			}
			return rewritten
		},
		Switch: func(install func() error) error { return r.finish(ctx, install) },
	})
	if err = errors.Join(err, holdErr); err != nil || rewritten {
		return err
	}
	return r.finish(ctx, func() error { return nil })
}

func dropped(s *cache.KeepSet) []string {
	var names []string
	note := func(noun string, o cache.Object) {
		if !s.Kept(o.ID) {
			names = append(names, noun+" "+o.Name)
		}
	}
	for _, p := range s.Classpaths {
		note("classpath", p.Object)
	}
	for _, v := range s.Versions {
		note("version", v.Object)
	}
	for _, a := range s.Archives {
		note("archive", a.Object)
	}
	for _, vm := range s.VMs {
		note("VM", vm.Object)
	}
	return names
}

// finish installs the new file and removes plain copies, with launches held
// off. A JVM that started since the choice was made undoes it.
func (r *collection) finish(ctx context.Context, install func() error) error {
	if err := r.holdLaunches(ctx); err != nil {
		return err
	}
	before := r.chooser.usage
	r.chooser.usage = scanUsage(r.cache.Path())
	for _, u := range r.chooser.pinned() {
		isNew := func(folder string) bool { return before.folders[folder] == "" && r.chooser.usage.folders[folder] != "" }
		if !r.chooser.Kept(u.ids[0]) && slices.ContainsFunc(u.folders, isNew) {
			return errRaced
		}
		for _, folder := range u.folders {
			r.chooser.copies[folder] = true
		}
	}
	if err := install(); err != nil {
		return cache.WithPath(r.cache.Path(), err)
	}
	var errs []error
	for _, folder := range copyFolders(r.dir) {
		if !r.chooser.copies[folder] && r.chooser.usage.folders[folder] == "" {
			errs = append(errs, os.RemoveAll(r.dir.Path(folder)))
		}
	}
	return errors.Join(append(errs, r.dropSnapshots(), r.dir.Sweep())...)
}

// makeRoom removes the plain copies that are to go before the new file is written,
// for its sake, on a disk that is full.
func (r *collection) makeRoom() {
	for _, folder := range copyFolders(r.dir) {
		if r.chooser.usage.folders[folder] == "" && !r.chooser.copies[folder] {
			_ = os.RemoveAll(r.dir.Path(folder))
		}
	}
}

// reload makes damaged classpaths again from their sources.
func (r *collection) reload(ctx context.Context) {
	for _, p := range r.broken {
		if _, err := r.cache.Add(ctx, cache.AddRequest{Name: p.Name, Paths: p.Paths, Keep: p.Keep}); err != nil {
			r.Lost = append(r.Lost, fmt.Sprintf("%s (%v)", p.Name, err))
		} else {
			r.Reloaded = append(r.Reloaded, p.Name)
		}
	}
}
