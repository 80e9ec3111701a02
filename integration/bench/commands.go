package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"classfs/integration/bench/results"
)

// unzipNested unpacks the fat jar $1 into $2, and each of its libraries beside itself.
const unzipNested = `unzip -q "$1" -d "$2" && for jar in "$2"/BOOT-INF/lib/*.jar; do unzip -qo "$jar" -d "$jar.d" || exit; done`

// addTime compares adding the sample to a new cache with unpacking all of it.
func addTime(ctx context.Context, b *bench) error {
	unzip := func(ctx context.Context) (float64, error) {
		dir := b.newPath("unzipped")
		ms, err := b.timed(ctx, program("sh", "-c", unzipNested, "sh", b.jar(sample), dir))
		return ms, errors.Join(err, os.RemoveAll(dir), b.syncDisk())
	}
	add := func(ctx context.Context) (float64, error) {
		c, err := b.newCache()
		if err != nil {
			return 0, err
		}
		ms, err := b.timed(ctx, c.add(b.jar(sample)))
		return ms, errors.Join(err, c.remove())
	}
	return b.compareFigures(ctx, results.Table{Section: "add", Subject: sample.name, Unit: "ms"}, b.runs, []contender[float64]{
		{name: "unzip, nested jars too", baseline: true, measure: unzip},
		{name: "classfs add", measure: add},
	})
}

// mountTime measures how long `classfs mount` takes to return.
func mountTime(ctx context.Context, b *bench) error {
	c, err := b.cacheWith(ctx, b.jar(sample))
	if err != nil {
		return err
	}
	t := results.Table{Section: "mount", Subject: "a cache with the sample", Unit: "ms"}
	return b.compareFigures(ctx, t, b.runs, []contender[float64]{c.mountTimer("classfs mount", true)})
}

// space measures the cache that each app's jar makes, with no archive yet.
func space(ctx context.Context, b *bench) error {
	t := results.Table{Section: "space", Subject: "a cache with one jar", Unit: "cache bytes per jar byte"}
	for _, a := range filter(b.apps, func(a app) bool { return a.libraries == "" }) {
		c, err := b.cacheWith(ctx, b.jar(a))
		if err != nil {
			return err
		}
		row, err := c.bytesPerJarByte(a.name, b.jar(a))
		if err != nil {
			return err
		}
		t.Rows = append(t.Rows, row)
	}
	return b.publish(t)
}

func (c *cache) bytesPerJarByte(name string, jars ...string) (results.Row, error) {
	stored, err1 := size(c.path)
	given, err2 := size(jars...)
	return results.Row{Name: name, Samples: []float64{float64(stored) / float64(given)}}, errors.Join(err1, err2)
}

func size(paths ...string) (total int64, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, nil
}

// cacheWith returns a cache to which one jar was added, and nothing else.
func (ws *workspace) cacheWith(ctx context.Context, jar string) (*cache, error) {
	return ws.caches.get(jar, func() (*cache, error) {
		c, err := ws.newCache()
		return c, errors.Join(err, ws.run(ctx, c.add(jar)))
	})
}

// mountTimer returns the contender that mounts the cache, or unmounts it.
func (c *cache) mountTimer(name string, on bool) contender[float64] {
	return contender[float64]{name: name, measure: func(context.Context) (float64, error) {
		if _, err := c.setMounted(!on); err != nil {
			return 0, err
		}
		ms, err := c.setMounted(on)
		if err == nil && on {
			_, err = os.Stat(filepath.Join(c.dir, "classpaths"))
		}
		return ms, err
	}}
}
