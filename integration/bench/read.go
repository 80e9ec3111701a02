package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"classfs/integration/bench/results"
)

// peerOptions lets the kernel cache as much for the peers as it does for classfs.
const peerOptions = "ro,kernel_cache,entry_timeout=3600,attr_timeout=3600"

// readTimes holds the milliseconds that two passes over a tree took.
type readTimes struct{ cold, warm float64 }

// A tree shows the entries of a jar as files, with nothing of them in memory.
type tree func(context.Context) (dir string, cleanUp func() error, err error)

// readTime measures listing and reading every entry of each app's jar. A nested
// jar is one file, since the peers cannot look into it. Mounting is not timed.
func readTime(ctx context.Context, b *bench) error {
	for _, a := range filter(b.apps, func(a app) bool { return a.libraries == "" }) {
		jar, unzipped, image := b.jar(a), b.newPath("unzipped"), b.newPath("squashfs")
		var c *cache
		group := parallelGroup()
		group.Go(func() (err error) {
			c, err = b.cacheWith(ctx, jar)
			return err
		})
		group.Go(func() error {
			return b.run(ctx, program("sh", "-c", `unzip -qo "$1" -d "$2" && mksquashfs "$2" "$3"`, "sh", jar, unzipped, image))
		})
		if err := group.Wait(); err != nil {
			return err
		}
		want, err := readAll(unzipped)
		if err != nil {
			return err
		}
		disk := func(context.Context) (string, func() error, error) { return unzipped, noCleanup, evict(unzipped) }
		contenders := []contender[readTimes]{
			{name: "local disk", baseline: true, measure: b.reader(want, disk)},
			{name: "fuse-zip", baseline: true, measure: b.reader(want, b.peer("fuse-zip", jar, peerOptions))},
			{name: "squashfuse", baseline: true, measure: b.reader(want, b.peer("squashfuse", image, peerOptions))},
			{name: "squashfuse_ll", measure: b.reader(want, b.peer("squashfuse_ll", image, "ro"))}, // It takes no such options.
			{name: "classfs", measure: b.reader(want, c.jarTree(jar))},
		}
		t := results.Table{Section: "read", Subject: fmt.Sprintf("%s, %d files of %d MiB in all", a.name, want.files, want.bytes>>20)}
		err = compare(ctx, b, t, b.runs, contenders, func(t results.Table, measured []contender[readTimes]) error {
			return b.publish(
				tabulate(withDetail(t, "cold"), "ms", measured, func(r readTimes) float64 { return r.cold }),
				tabulate(withDetail(t, "warm"), "ms", measured, func(r readTimes) float64 { return r.warm }))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// reader reads a tree twice, and fails unless it holds as much as it should.
func (ws *workspace) reader(want fileTotals, open tree) func(context.Context) (readTimes, error) {
	return func(ctx context.Context) (r readTimes, err error) {
		dir, cleanUp, err := open(ctx)
		if err != nil {
			return r, err
		}
		err = ws.cpus.within(func() error {
			for _, ms := range []*float64{&r.cold, &r.warm} {
				start := time.Now()
				got, err := readAll(dir)
				*ms = millis(time.Since(start))
				if err != nil || got != want {
					return errors.Join(err, fmt.Errorf("read %+v, want %+v", got, want))
				}
			}
			return nil
		})
		return r, errors.Join(err, cleanUp())
	}
}

// peer is the tree that another FUSE filesystem makes of an image.
func (ws *workspace) peer(tool, image, options string) tree {
	return func(ctx context.Context) (string, func() error, error) {
		dir := ws.newPath(tool)
		if err := errors.Join(ctx.Err(), os.Mkdir(dir, 0o700), evict(image)); err != nil {
			return "", nil, err
		}
		ctx = context.WithoutCancel(ctx) // a mount that was begun must be undone
		cleanUp := func() error { return ws.run(ctx, program("fusermount3", "-u", dir)) }
		return dir, cleanUp, ws.run(ctx, program(tool, "-o", options, image, dir))
	}
}

// jarTree is the tree that the cache makes of a jar.
func (c *cache) jarTree(jar string) tree {
	return func(context.Context) (string, func() error, error) {
		want, err := size(jar)
		if err := errors.Join(err, c.remountCold()); err != nil {
			return "", nil, err
		}
		// A fat jar's own classes are in a smaller jar of the same name.
		found, err := filepath.Glob(filepath.Join(c.dir, "jars", "*", filepath.Base(jar)))
		i := slices.IndexFunc(found, func(path string) bool {
			got, _ := size(path)
			return got == want
		})
		if i < 0 {
			return "", nil, errors.Join(err, fmt.Errorf("%s is not on the mount", jar))
		}
		return found[i] + "!", c.unmount, nil
	}
}
