package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"classfs/cache/report"
	"classfs/integration/bench/results"
)

// A toolComparison holds the contenders for one tool and JDK.
type toolComparison struct {
	table      results.Table
	contenders []contender[toolSample]
	starters   map[string]toolStarter // by the contender's name
}

// measureTools times programs that scripts start, from exec to their exit or first good response.
func measureTools(ctx context.Context, b *bench) error {
	var comparisons []*toolComparison
	group := parallelGroup()
	for _, t := range b.tools {
		for _, j := range filter(b.jdks, func(j jdk) bool { return j.feature <= t.maxJDK }) {
			c := &toolComparison{table: results.Table{Section: "tools", Subject: t.name, JDK: j.feature}, starters: map[string]toolStarter{}}
			comparisons = append(comparisons, c)
			group.Go(func() error {
				start := time.Now()
				b.prepareTool(ctx, c, t, j)
				reportPrepared(c.table.Heading(), start)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, c := range comparisons {
		err := compare(ctx, b, c.table, min(b.runs, maxLongRuns), c.contenders, func(t results.Table, measured []contender[toolSample]) error {
			return b.publishTool(ctx, t, measured, c.starters)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// prepareTool prepares one variant after another, because they share a working folder.
// An error is kept with the contenders that it affects.
func (b *bench) prepareTool(ctx context.Context, c *toolComparison, t tool, j jdk) {
	in, setUpErr := b.newToolInstance(ctx, t, j)
	for _, v := range toolVariants {
		if !slices.ContainsFunc(b.variants, func(chosen variant) bool { return chosen.name == v.name }) {
			continue
		}
		s, err := toolStarter{}, setUpErr
		if err == nil {
			s, err = v.prepare(ctx, in)
		}
		if err == nil && s.folder != "" {
			err = preload(s.folder)
		}
		c.starters[v.title] = s
		c.contenders = append(c.contenders, contender[toolSample]{name: v.title, baseline: v.baseline, measure: s.measure, err: err})
	}
}

func (b *bench) publishTool(ctx context.Context, t results.Table, measured []contender[toolSample], starters map[string]toolStarter) error {
	times := tabulate(withDetail(t, "time"), "ms", measured, func(s toolSample) float64 { return s.ms })
	memory := tabulate(withDetail(t, "peak PSS of all processes"), "MiB", measured, func(s toolSample) float64 { return s.peakMiB })
	disk, served := withDetail(t, "on disk"), withDetail(t, "classes from the archive")
	disk.Unit, served.Unit, served.MoreIsBetter = "MiB", "%", true
	var errs []error
	for i, c := range measured {
		s := starters[c.name]
		if s.folder != "" {
			mib, err := b.diskUsage(ctx, s.folder)
			disk.Rows, errs = append(disk.Rows, results.Row{Name: c.name, Baseline: c.baseline, Samples: []float64{mib}}), append(errs, err)
		}
		if s.cache != nil {
			rows, err := s.cache.servedShares(ctx)
			served.Rows, errs = rows, append(errs, err)
			if last := c.samples[len(c.samples)-1].launches; last.Hits < last.Total {
				times.Rows[i].Note = fmt.Sprintf("%d of %d JVMs had an archive", last.Hits, last.Total)
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return errors.Join(b.publish(times, memory), err)
	}
	return b.publish(filter([]results.Table{times, memory, disk, served}, func(t results.Table) bool { return len(t.Rows) > 0 })...)
}

// servedShares returns a row for each application in the cache, with the share of its classes that came from the archive.
func (c *cache) servedShares(ctx context.Context) (rows []results.Row, err error) {
	out, err := c.workspace.output(ctx, program(c.workspace.binary, "stats", c.path, "--apps", "--json"))
	if err != nil {
		return nil, err
	}
	var stats report.Stats
	if err := json.Unmarshal([]byte(out), &stats); err != nil {
		return nil, err
	}
	for _, a := range stats.AppList {
		if a.Problem != "" {
			fmt.Fprintf(os.Stderr, "bench: %s: %s\n", a.Name, a.Problem)
		}
		if a.ClassesLoaded == 0 {
			fmt.Fprintf(os.Stderr, "bench: %s has no count of classes after %d hits in %d launches (%s)\n", a.Name, a.Hits, a.Launches, a.LastReason)
			continue
		}
		share := 100 * float64(a.ClassesServed) / float64(a.ClassesLoaded)
		rows = append(rows, results.Row{Name: a.Name, Samples: []float64{share}, Note: fmt.Sprintf("%d classes", a.ClassesLoaded)})
	}
	return rows, nil
}

// diskUsage returns the MiB that a folder takes, in which holes and second links take none.
func (ws *workspace) diskUsage(ctx context.Context, folder string) (float64, error) {
	out, err := ws.output(ctx, program("du", "-sk", folder))
	if err != nil {
		return 0, err
	}
	var kib float64
	_, err = fmt.Sscan(out, &kib)
	return kib / 1024, err
}
