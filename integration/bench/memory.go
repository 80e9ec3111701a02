package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	fleetSize = 8
	// A sample starts a whole fleet, and varies little.
	maxMemoryRuns = 3
	// Compiler threads give back their scratch memory every 5 seconds.
	restTime = 6 * time.Second
)

// memory measures the total PSS of a fleet of JVMs that have each answered
// once, with the mount's server if they have one.
func memory(ctx context.Context, b *bench) error {
	services := slices.DeleteFunc(slices.Clone(b.apps), func(a app) bool { return !a.isService() })
	warmWays := slices.DeleteFunc(slices.Clone(b.ways), func(w way) bool { return w.cold })
	t := table{Section: fmt.Sprintf("memory of %d JVMs", fleetSize), Unit: "MiB"}
	return b.compareWays(ctx, t, min(b.runs, maxMemoryRuns), services, warmWays, fleetPSS)
}

func fleetPSS(ctx context.Context, l *lab, s starter) (total float64, err error) {
	var fleet []*process
	defer func() {
		for _, p := range fleet {
			err = errors.Join(err, p.stop())
		}
	}()
	for range fleetSize {
		vm, err := l.startJVM(s.next())
		if err != nil {
			return 0, err
		}
		fleet = append(fleet, vm.process)
		if _, err := vm.awaitDone(ctx); err != nil {
			return 0, err
		}
	}
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(restTime):
	}

	counted := slices.Clone(fleet)
	if s.server != nil {
		counted = append(counted, s.server)
	}
	for _, p := range counted {
		mib, err := p.pss()
		if err != nil {
			return 0, err
		}
		total += mib
	}
	return total, nil
}

// pss returns the process's proportional set size in MiB.
func (p *process) pss() (float64, error) {
	rollup, err := p.proc("smaps_rollup")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(rollup, "\nPss:")
	var kib float64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("PSS of %s: %w", p.cmd.Path, err)
	}
	return kib / 1024, nil
}
