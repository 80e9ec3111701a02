package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// A cache is a classfs cache in a lab, driven through the binary.
type cache struct {
	lab  *lab
	path string
}

// newCache names a cache that classfs has yet to create.
func (l *lab) newCache() cache { return cache{l, l.newPath("cache.cfs")} }

// classfs is the binary, set to use this cache and j.
func (c cache) classfs(j jdk) command {
	return program(c.lab.binary).withEnv("CLASSFS_CACHE="+c.path, "CLASSFS_VM="+j.home)
}

// add is the command that stores an app's jar in the cache.
func (c cache) add(a app) command { return program(c.lab.binary, "add", c.path, c.lab.jar(a)) }

// mount serves the cache until the lab closes.
func (c cache) mount(ctx context.Context) (dir string, server *process, err error) {
	l := c.lab
	dir = l.newPath("mount")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", nil, err
	}
	if server, err = l.start(program(l.binary, "mount", "-f", c.path, dir)); err != nil {
		return "", nil, err
	}
	ctx = context.WithoutCancel(ctx) // a mount that was begun must be undone
	_, err = server.await(ctx, func(context.Context) bool {
		_, err := os.Stat(filepath.Join(dir, "stats"))
		return err == nil
	})
	if err != nil {
		return "", nil, err
	}
	l.onClose(func() error { return l.unmount(ctx, dir) })
	return dir, server, nil
}

func (l *lab) unmount(ctx context.Context, dir string) error {
	return l.run(ctx, program(l.binary, "unmount", dir))
}

// warm runs the app until it has an archive, and proves that the JVM accepts
// that archive and reads it from a path that begins with prefix.
func (c cache) warm(ctx context.Context, j jdk, a app, prefix string) (starter, error) {
	l, classfs := c.lab, c.classfs(j)
	ln := launch{classfs.with("java"), a}
	s := always(ln)
	s.settle = func(ctx context.Context) error { return l.run(ctx, classfs.with("wait")) }
	// A builder is no child of ours, and must not outlive the lab's folder.
	l.onClose(func() error { return s.settle(context.WithoutCancel(ctx)) })

	// The second run may find classes that the first did not load.
	for range 2 {
		if _, err := l.workload(ctx, ln); err != nil {
			return s, err
		}
		if err := s.settle(ctx); err != nil {
			return s, err
		}
	}
	if err := l.run(ctx, classfs.with("explain", "--check").with(l.expand(a, 0)...)); err != nil {
		return s, err
	}
	if err := l.proveMapped(ctx, ln, prefix); err != nil {
		return s, err
	}
	return s, s.settle(ctx)
}

// remove deletes the cache, which must exist, and any plain copies.
func (c cache) remove() error { return errors.Join(os.Remove(c.path), removeTree(c.path+".d")) }
