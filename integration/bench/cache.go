package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"classfs/cache/procs"
)

// A cache is a classfs cache with a place to mount it, driven through the binary.
type cache struct {
	lab       *lab
	path, dir string
	mounted   bool
}

// cacheIn names a cache in folder, which classfs creates if it must. Its mount
// point stays the same, because archives are built for it.
func (l *lab) cacheIn(folder string) *cache {
	c := &cache{lab: l, path: filepath.Join(folder, "cache.cfs"), dir: filepath.Join(folder, "mount")}
	l.onClose(c.unmount)
	return c
}

func (l *lab) newCache() (*cache, error) {
	folder := l.newPath("cache")
	return l.cacheIn(folder), os.Mkdir(folder, 0o700)
}

// cacheFor returns the cache that all warm ways share for an app and a JDK.
func (l *lab) cacheFor(j jdk, a app) (*cache, error) {
	return l.caches.get(fmt.Sprint(a.name, j.feature), func() (*cache, error) {
		folder, err := l.folderFor("classfs", j, a, l.binary)
		return l.cacheIn(folder), err
	})
}

// classfs is the binary, set to use this cache and j. It logs each launch, and
// starts no builder, which would run beside whatever is timed next.
func (c *cache) classfs(j jdk) command {
	return program(c.lab.binary).withEnv("CLASSFS_CACHE="+c.path, "CLASSFS_VM="+j.home, "CLASSFS_BUILD=off", "CLASSFS_LOG=/dev/stderr")
}

// add is the command that stores a jar in the cache.
func (c *cache) add(jar string) command { return program(c.lab.binary, "add", c.path, jar) }

func (c *cache) sidecar() string { return c.path + ".d" }

// serve runs mount or unmount, which nothing may interrupt, and returns the milliseconds that it took.
func (c *cache) serve(on bool) (ms float64, err error) {
	if c.mounted == on {
		return 0, nil
	}
	cmd := program(c.lab.binary, "unmount", c.dir)
	if on {
		cmd = program(c.lab.binary, "mount", c.path, c.dir)
	}
	if ms, err = c.lab.timed(context.Background(), cmd); err == nil {
		c.mounted = on
	}
	return ms, err
}

func (c *cache) mount() error {
	_, err := c.serve(true)
	return err
}

func (c *cache) unmount() error {
	_, err := c.serve(false)
	return err
}

// chill leaves the mounted cache as after a boot. That takes a new server,
// because the pages that one has mapped cannot be dropped.
func (c *cache) chill() error {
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

// confine keeps the mount's servers to the CPUs that the JVMs have.
func (c *cache) confine() error {
	pids, err := c.servers()
	for _, pid := range pids {
		err = errors.Join(err, c.lab.cpus.impose(pid))
	}
	return err
}

// warm sees to it that the JVM accepts an archive for the app: with one run and
// one build, unless there is such an archive already.
func (c *cache) warm(ctx context.Context, classfs command, a app) error {
	l := c.lab
	check := classfs.with("explain", "--check").with(l.expand(a, 0)...)
	if l.run(ctx, check) == nil {
		return nil
	}
	if err := l.train(ctx, launch{java: classfs.with("java"), app: a}); err != nil {
		return err
	}
	if err := l.run(ctx, classfs.with("wait")); err != nil {
		return err
	}
	return l.run(ctx, check)
}

// remove deletes the cache with all that is beside it.
func (c *cache) remove() error {
	if err := c.unmount(); err != nil {
		return err
	}
	return removeTree(filepath.Dir(c.path))
}
