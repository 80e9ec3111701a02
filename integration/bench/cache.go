package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	comparison "classfs/vmshim/compare"

	"classfs/cache/procs"
)

// A cache is a classfs cache with a place to mount it, driven through the binary.
type cache struct {
	workspace *workspace
	path, dir string
	mounted   bool
}

// cacheIn names a cache in folder, which classfs creates if it must. Its mount
// point stays the same, because archives are built for it.
func (ws *workspace) cacheIn(folder string) *cache {
	c := &cache{workspace: ws, path: filepath.Join(folder, "cache.cfs"), dir: filepath.Join(folder, "mount")}
	ws.onClose(c.unmount)
	return c
}

func (ws *workspace) newCache() (*cache, error) {
	folder := ws.newPath("cache")
	return ws.cacheIn(folder), os.Mkdir(folder, 0o700)
}

// cacheFor returns the cache that all warm variants share for an app and a JDK.
func (ws *workspace) cacheFor(j jdk, a app) (*cache, error) {
	return ws.caches.get(fmt.Sprint(a.name, j.feature), func() (*cache, error) {
		folder, err := ws.preparedFolder("classfs", j, a, ws.binary)
		return ws.cacheIn(folder), err
	})
}

// classfs is the binary, set to use this cache and j. It logs each launch, and
// starts no builder, which would run beside whatever is timed next.
func (c *cache) classfs(j jdk) command {
	return program(c.workspace.binary).withEnv("CLASSFS_CACHE="+c.path, "CLASSFS_VM="+j.home, "CLASSFS_BUILD=off", "CLASSFS_LOG=/dev/stderr")
}

// add is the command that stores a jar in the cache.
func (c *cache) add(jar string) command { return program(c.workspace.binary, "add", c.path, jar) }

func (c *cache) sidecar() string { return c.path + ".d" }

// setMounted runs mount or unmount, which nothing may interrupt, and returns the milliseconds that it took.
func (c *cache) setMounted(on bool) (ms float64, err error) {
	if c.mounted == on {
		return 0, nil
	}
	cmd := program(c.workspace.binary, "unmount", c.dir)
	if on {
		cmd = program(c.workspace.binary, "mount", c.path, c.dir)
	}
	if ms, err = c.workspace.timed(context.Background(), cmd); err == nil {
		c.mounted = on
	}
	return ms, err
}

func (c *cache) mount() error {
	_, err := c.setMounted(true)
	return err
}

func (c *cache) unmount() error {
	_, err := c.setMounted(false)
	return err
}

// remountCold drops the mounted cache from the page cache. That takes a new server,
// because the pages that one has mapped cannot be dropped.
func (c *cache) remountCold() error {
	return errors.Join(c.unmount(), evict(c.path), c.mount())
}

// servers returns the processes that serve the mount.
func (c *cache) servers() (pids []int, err error) {
	for _, p := range procs.All() {
		if slices.Contains(p.Args, c.dir) {
			pids = append(pids, p.PID)
		}
	}
	if len(pids) == 0 {
		return nil, fmt.Errorf("no process serves %s", c.dir)
	}
	return pids, nil
}

// limitServerCPUs keeps the mount's servers to the CPUs that the JVMs have.
func (c *cache) limitServerCPUs() error {
	pids, err := c.servers()
	for _, pid := range pids {
		err = errors.Join(err, c.workspace.cpus.applyTo(pid))
	}
	return err
}

// warm builds the archive and makes the first hit, which records too, unless the cache already has
// an archive that the JVM accepts.
func (c *cache) warm(ctx context.Context, classfs command, a app) error {
	ws := c.workspace
	check := classfs.with("explain", "--check").with(ws.expand(a, 0)...)
	if ws.run(ctx, check) == nil {
		return nil
	}
	for range comparison.WarmUps {
		if err := ws.train(ctx, launch{java: classfs.with("java"), app: a}); err != nil {
			return err
		}
		if err := ws.run(ctx, classfs.with("wait")); err != nil {
			return err
		}
	}
	return ws.run(ctx, check)
}

// remove deletes the cache with its sidecar and its mount point.
func (c *cache) remove() error {
	if err := c.unmount(); err != nil {
		return err
	}
	return removeTree(filepath.Dir(c.path))
}
