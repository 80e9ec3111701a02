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
	minLoad     = 4 * time.Second // a second for each quarter
	// A JVM counts as warmed up at this share of the first contender's final rate.
	warmedUpShare = 0.9
)

// A loadTest holds the figures of one JVM under load.
type loadTest struct {
	began    float64   // seconds from exec to the start of the load
	rates    []float64 // responses in each second
	liveHeap float64   // MiB, afterwards
}

// throughput puts the sample under load from its first response on.
func throughput(ctx context.Context, b *bench) error {
	return b.compareLoadTests(ctx, results.Table{Section: "throughput"}, filter(b.variants, variant.isWarm))
}

func (b *bench) compareLoadTests(ctx context.Context, t results.Table, variants []variant) error {
	return eachAppAndJDK(ctx, b, t, []app{sample}, variants, b.loadTest, func(t results.Table, contenders []contender[loadTest]) error {
		return compare(ctx, b, t, min(b.runs, maxLongRuns), contenders, b.publishLoadTests)
	})
}

func (b *bench) publishLoadTests(t results.Table, measured []contender[loadTest]) error {
	rates := tabulate(withDetail(t, fmt.Sprintf("last quarter of %s of load", b.load)), "requests/s", measured, loadTest.finalRate)
	rates.MoreIsBetter = true
	goal := warmedUpShare * rates.Rows[0].Median()
	until := withDetail(t, fmt.Sprintf("from exec to %.0f%% of the rate of %s", 100*warmedUpShare, measured[0].name))
	until = tabulate(until, "s", measured, func(r loadTest) float64 { return r.began + float64(min(r.secondsTo(goal), len(r.rates))) })
	for i, c := range measured {
		if slices.ContainsFunc(c.samples, loadTest.isRising) {
			rates.Rows[i].Note = "still rising"
		}
		if slices.ContainsFunc(c.samples, func(r loadTest) bool { return r.secondsTo(goal) > len(r.rates) }) {
			until.Rows[i].Note = "at least: the load ended first"
		}
	}
	heap := tabulate(withDetail(t, "live heap after a full GC"), "MiB", measured, func(r loadTest) float64 { return r.liveHeap })
	return b.publish(rates, until, heap)
}

// quarter returns the median rate in a quarter of the load, from 1 to 4.
func (r loadTest) quarter(n int) float64 {
	return results.Row{Samples: r.rates[len(r.rates)*(n-1)/4 : len(r.rates)*n/4]}.Median()
}

func (r loadTest) finalRate() float64 { return r.quarter(4) }

// isRising reports whether the load was too short to show the peak.
func (r loadTest) isRising() bool { return r.quarter(4) > 1.05*r.quarter(3) }

// secondsTo returns the end of the first second with this rate, or one past the load's.
func (r loadTest) secondsTo(goal float64) int {
	return 1 + slices.IndexFunc(append(slices.Clone(r.rates), goal), func(rate float64) bool { return rate >= goal })
}

func (b *bench) loadTest(ctx context.Context, s starter) (r loadTest, err error) {
	err = b.withJVMs(ctx, s, 1, func(f jvmGroup) (err error) {
		r.began = f.ms / 1000
		if r.rates, err = f.jvms[0].underLoad(ctx, int(b.load.Seconds())); err == nil {
			r.liveHeap, err = b.liveHeap(ctx, f.jvms[0])
		}
		return err
	})
	return r, err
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
