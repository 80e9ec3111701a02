package main

import (
	"context"
	"errors"
	"os"
)

// unzipNested unpacks the fat jar $1 into $2, and each of its libraries beside itself.
const unzipNested = `unzip -q "$1" -d "$2" && for jar in "$2"/BOOT-INF/lib/*.jar; do unzip -qo "$jar" -d "$jar.d" || exit; done`

// addTime sets adding the sample to a new cache against unpacking all of it.
func addTime(ctx context.Context, b *bench) error {
	t := table{Section: "add", Subject: sample.name, Unit: "ms"}
	return b.compare(ctx, t, b.runs, func(l *lab) ([]contender, error) {
		unzip := func(ctx context.Context) (float64, error) {
			dir := l.newPath("unzipped")
			ms, err := l.timed(ctx, program("sh", "-c", unzipNested, "sh", l.jar(sample), dir))
			return ms, errors.Join(err, os.RemoveAll(dir))
		}
		add := func(ctx context.Context) (float64, error) {
			c := l.newCache()
			ms, err := l.timed(ctx, c.add(sample))
			return ms, errors.Join(err, c.remove())
		}
		return []contender{
			{name: "unzip, nested jars too", baseline: true, measure: unzip},
			{name: "classfs add", measure: add},
		}, nil
	})
}

// mountTime measures how long `classfs mount` takes to return.
func mountTime(ctx context.Context, b *bench) error {
	t := table{Section: "mount", Subject: "a cache with the sample", Unit: "ms"}
	return b.compare(ctx, t, b.runs, func(l *lab) ([]contender, error) {
		c, dir := l.newCache(), l.newPath("mount")
		mount := func(ctx context.Context) (float64, error) {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			ctx = context.WithoutCancel(ctx) // a mount that was begun must be undone
			ms, err := l.timed(ctx, program(l.binary, "mount", c.path, dir))
			if err != nil {
				return 0, err
			}
			_, err = os.Stat(dir + "/classpaths/sample")
			return ms, errors.Join(err, l.unmount(ctx, dir))
		}
		return []contender{{name: "classfs mount", measure: mount}}, errors.Join(os.Mkdir(dir, 0o700), l.run(ctx, c.add(sample)))
	})
}
