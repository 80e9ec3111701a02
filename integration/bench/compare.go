package main

import (
	"context"
	"errors"
	"os"
	"slices"

	"classfs/integration/bench/results"
	comparison "classfs/vmshim/compare"
)

// A contender yields one sample each time it is measured.
type contender[T any] struct {
	name     string
	baseline bool
	measure  func(context.Context) (T, error)

	samples []T
	err     error // why it has dropped out
}

// interleave measures every contender once a round.
func interleave[T any](ctx context.Context, contenders []contender[T], rounds int) []contender[T] {
	contenders = slices.Clone(contenders)
	for turn := range comparison.Turns(len(contenders), rounds) {
		if c := &contenders[turn]; c.err == nil {
			var sample T
			sample, c.err = c.measure(ctx)
			c.samples = append(c.samples, sample)
		}
	}
	return contenders
}

// compare measures the contenders on each number of CPUs. Each time it passes
// those that did not fail to report, with t as the template for their tables.
func compare[T any](ctx context.Context, b *bench, t results.Table, runs int, contenders []contender[T], report func(results.Table, []contender[T]) error) error {
	if runs == 0 {
		for _, c := range contenders {
			b.succeeded(t.Heading()+": "+c.name, c.err)
		}
		return nil
	}
	defer func() { b.cpus = cpuLimit{} }()
	for _, b.cpus = range b.limits {
		t.CPUs, t.Root = b.cpus.count(), os.Geteuid() == 0
		if err := b.syncDisk(); err != nil {
			return err
		}
		measured := slices.DeleteFunc(interleave(ctx, contenders, runs), func(c contender[T]) bool {
			return !b.succeeded(t.Heading()+": "+c.name, c.err)
		})
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(measured) > 0 {
			if err := report(t, measured); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareFigures is compare for samples that are one figure each.
func (b *bench) compareFigures(ctx context.Context, t results.Table, runs int, contenders []contender[float64]) error {
	return compare(ctx, b, t, runs, contenders, func(t results.Table, measured []contender[float64]) error {
		return b.publish(tabulate(t, t.Unit, measured, func(sample float64) float64 { return sample }))
	})
}

// tabulate returns t with a row for each contender, of one figure from each sample.
func tabulate[T any](t results.Table, unit string, measured []contender[T], figure func(T) float64) results.Table {
	t.Unit = unit
	for _, c := range measured {
		row := results.Row{Name: c.name, Baseline: c.baseline}
		for _, sample := range c.samples {
			row.Samples = append(row.Samples, figure(sample))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// withDetail returns t with a narrower subject.
func withDetail(t results.Table, detail string) results.Table {
	t.Subject += ", " + detail
	return t
}

// publish prints and saves tables at once, so that a later failure loses nothing.
func (b *bench) publish(tables ...results.Table) error {
	var errs []error
	for _, t := range tables {
		errs = append(errs, t.Print(os.Stdout), t.Append(b.saved))
	}
	return errors.Join(errs...)
}
