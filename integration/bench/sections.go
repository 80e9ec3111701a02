package main

import (
	"context"
	"errors"

	"classfs/integration/bench/results"
)

// A section measures one kind of thing, in one or more tables.
type section struct {
	name    string
	measure func(context.Context, *bench) error
}

var sections = []section{
	{results.Startup, startup},
	{"tools", measureTools},
	{"memory", memory},
	{"snapshot", snapshots},
	{"snapshot-memory", snapshotMemory},
	{"snapshot-throughput", snapshotThroughput},
	{"throughput", throughput},
	{"cold", coldStart}, // This follows the sections that need the applications' files in memory.
	{"launcher", launcherOverhead},
	{"add", addTime},
	{"mount", mountTime},
	{"space", space},
	{"read", readTime},
	{"concurrent", concurrentStarts},
	{"catalog", catalog},
}

func (s section) key() string { return s.name }

// startup measures the time from exec to the first good response, or to exit.
// Warm starts, first starts and redeploys share one table, so the baselines run only once.
func startup(ctx context.Context, b *bench) error {
	return b.compareVariants(ctx, results.Table{Section: results.Startup, Unit: "ms"}, b.runs, b.apps, b.variants, b.startTime(1))
}

// coldStart measures starts from an archive when neither it nor the application
// is in the page cache. The JDK stays there.
func coldStart(ctx context.Context, b *bench) error {
	archived := filter(b.variants, func(v variant) bool { return v.isWarm() && v.name != plainVariant.name })
	t := results.Table{Section: "cold page cache", Unit: "ms"}
	return b.compareVariants(ctx, t, b.runs, b.apps, archived, func(ctx context.Context, s starter) (float64, error) {
		err := b.syncDisk()
		if s.cache != nil && s.cache.mounted { // The server holds pages of the cache, even if the JVM reads copies.
			err = errors.Join(err, s.cache.remountCold())
		}
		if err := errors.Join(err, evict(s.files...)); err != nil {
			return 0, err
		}
		return b.startTime(1)(ctx, s)
	})
}
