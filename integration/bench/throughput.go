package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"classfs/integration/bench/results"
	comparison "classfs/vmshim/compare"
)

const (
	connections = 4
	minLoad     = 2 * time.Second
	// A JVM counts as warmed up at this share of the first contender's peak.
	warmedUpShare = 0.9
)

// A loadTest is a JVM that has been under load, and still runs.
type loadTest struct {
	vm    jvm
	began float64   // seconds from exec to the start of the load
	rates []float64 // responses in each second
}

// throughput puts the sample under load from its first response on.
func throughput(ctx context.Context, b *bench) error {
	return b.compareLoadTests(ctx, results.Table{Section: "throughput"}, filter(b.variants, variant.isWarm))
}

func (b *bench) compareLoadTests(ctx context.Context, t results.Table, variants []variant) error {
	itself := func(_ context.Context, s starter) (starter, error) { return s, nil }
	return eachAppAndJDK(ctx, b, t, []app{sample}, variants, itself, func(t results.Table, contenders []contender[starter]) error {
		return compare(ctx, b, t, min(b.runs, 1), contenders, func(t results.Table, cold []contender[starter]) error {
			return b.withWarmJVMs(ctx, cold, nil, func(warm []contender[loadTest]) error { return b.comparePeaks(ctx, t, warm) })
		})
	})
}

// withWarmJVMs starts and loads the JVMs one after another, and calls use while all of them run.
func (b *bench) withWarmJVMs(ctx context.Context, cold []contender[starter], warm []contender[loadTest], use func([]contender[loadTest]) error) error {
	if len(cold) == 0 {
		return use(warm)
	}
	c := cold[0]
	return b.withJVMs(ctx, c.samples[0], 1, func(f jvmGroup) error {
		rates, err := f.jvms[0].underLoad(ctx, int(b.load.Seconds()))
		if err != nil {
			return err
		}
		test := contender[loadTest]{name: c.name, baseline: c.baseline, samples: []loadTest{{f.jvms[0], f.ms / 1000, rates}}}
		return b.withWarmJVMs(ctx, cold[1:], append(warm, test), use)
	})
}

// comparePeaks gives the JVMs a second of load each in turn. A machine's speed drifts
// by more within minutes than they differ, so their loads one after another cannot tell.
func (b *bench) comparePeaks(ctx context.Context, t results.Table, warm []contender[loadTest]) error {
	var turns, heaps []contender[float64]
	for _, c := range warm {
		vm := c.samples[0].vm
		turns = append(turns, contender[float64]{name: c.name, baseline: c.baseline, measure: func(ctx context.Context) (float64, error) {
			rates, err := vm.underLoad(ctx, 1)
			return rates[0], err
		}})
		heaps = append(heaps, contender[float64]{name: c.name, baseline: c.baseline, measure: func(ctx context.Context) (float64, error) {
			return b.liveHeap(ctx, vm)
		}})
	}
	turns, heaps = interleave(ctx, turns, int(b.load.Seconds())/2), interleave(ctx, heaps, 1)
	for _, c := range slices.Concat(turns, heaps) {
		if c.err != nil {
			return fmt.Errorf("%s: %w", c.name, c.err)
		}
	}
	itself := func(figure float64) float64 { return figure }
	peaks := tabulate(withDetail(t, fmt.Sprintf("in turns after %s of load", b.load)), "requests/s", turns, itself)
	peaks.MoreIsBetter = true
	goal := warmedUpShare * peaks.Rows[0].Median()
	until := withDetail(t, fmt.Sprintf("from exec to %.0f%% of the rate of %s", 100*warmedUpShare, warm[0].name))
	until = tabulate(until, "s", warm, func(r loadTest) float64 { return r.began + float64(min(r.secondsTo(goal), len(r.rates))) })
	for i, c := range warm {
		if r := c.samples[0]; r.secondsTo(goal) > len(r.rates) {
			until.Rows[i].Note = "at least: the load ended first"
		}
	}
	return b.publish(peaks, until, tabulate(withDetail(t, "live heap after a full GC"), "MiB", heaps, itself))
}

// secondsTo returns the end of the first second with this rate, or one past the load's.
func (r loadTest) secondsTo(goal float64) int {
	return 1 + slices.IndexFunc(append(slices.Clone(r.rates), goal), func(rate float64) bool { return rate >= goal })
}

// underLoad keeps one request in flight on each connection, and returns the
// responses in each second.
func (vm jvm) underLoad(ctx context.Context, seconds int) ([]float64, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}, Timeout: processTimeout}
	defer client.CloseIdleConnections()
	counts, start := make([]atomic.Int64, seconds), time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for range connections {
		group.Go(func() error {
			for {
				err := vm.get(ctx, client)
				second := int(time.Since(start).Seconds())
				if err != nil || second >= seconds {
					return err
				}
				counts[second].Add(1)
			}
		})
	}
	err := group.Wait()
	rates := make([]float64, seconds)
	for i := range counts {
		rates[i] = float64(counts[i].Load())
	}
	return rates, err
}

// liveHeap returns the MiB of objects that outlast a full collection.
func (ws *workspace) liveHeap(ctx context.Context, vm jvm) (float64, error) {
	pids := comparison.ProcessTree(vm.pid())
	pid := pids[len(pids)-1] // A restored JVM is the last below its classfs.
	java, err := os.Readlink(procFile(pid, "exe"))
	if err != nil {
		return 0, err
	}
	histogram, err := ws.output(ctx, program(filepath.Join(filepath.Dir(java), "jcmd"), strconv.Itoa(pid), "GC.class_histogram"))
	if err != nil {
		return 0, err
	}
	_, total, _ := strings.Cut(histogram, "\nTotal")
	var objects, bytes float64
	if _, err := fmt.Sscan(total, &objects, &bytes); err != nil {
		return 0, fmt.Errorf("jcmd's histogram has no total: %w", err)
	}
	return bytes / (1 << 20), nil
}
