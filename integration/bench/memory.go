package main

import (
	"context"
	"fmt"
	"time"

	"classfs/integration/bench/results"
	comparison "classfs/vmshim/compare"
)

const (
	memoryJVMs = 8
	// A sample that takes many JVMs, or a long load, varies little.
	maxLongRuns = 3
	// Compiler threads give back their scratch memory every 5 seconds, and the
	// native heap is trimmed as often.
	restTime = 11 * time.Second
)

// memory measures the total PSS of several JVMs that have each answered
// once, with the mount's servers if they have any.
func memory(ctx context.Context, b *bench) error {
	t := results.Table{Section: fmt.Sprintf("memory of %d JVMs", memoryJVMs), Unit: "MiB"}
	return b.compareVariants(ctx, t, min(b.runs, maxLongRuns), filter(b.apps, app.isService), filter(b.variants, variant.isWarm), b.totalPSS)
}

func (ws *workspace) totalPSS(ctx context.Context, s starter) (mib float64, err error) {
	err = ws.withJVMs(ctx, s, memoryJVMs, func(f jvmGroup) (err error) {
		var pids []int
		if s.access == mounted {
			if pids, err = s.cache.servers(); err != nil {
				return err
			}
		}
		mib, err = f.restingPSS(ctx, pids...)
		return err
	})
	return mib, err
}

// restingPSS lets the JVMs rest, and returns their PSS with that of the processes above them and of more.
func (f jvmGroup) restingPSS(ctx context.Context, more ...int) (mib float64, err error) {
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(restTime):
	}
	for _, vm := range f.jvms {
		more = append(more, comparison.ProcessTree(vm.pid())...)
	}
	return pss(more)
}

// pss returns the total proportional set size of processes, in MiB.
func pss(pids []int) (mib float64, err error) {
	for _, pid := range pids {
		size, err := comparison.PSS(pid)
		if err != nil {
			return 0, err
		}
		mib += float64(size) / (1 << 20)
	}
	return mib, nil
}
