package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"classfs/integration/bench/results"
)

// A onceMap creates the value for each key once, even under concurrent calls.
type onceMap[T any] struct{ makers sync.Map }

func (m *onceMap[T]) get(key string, create func() (T, error)) (T, error) {
	once, _ := m.makers.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (T, error))()
}

// parallelGroup returns a group that keeps every CPU busy, and no more.
func parallelGroup() *errgroup.Group {
	group := new(errgroup.Group)
	group.SetLimit(runtime.NumCPU())
	return group
}

// starter prepares a variant for an app and a JDK, unless that has been done.
func (b *bench) starter(ctx context.Context, v variant, j jdk, a app) (starter, error) {
	key := fmt.Sprintf("%s, JDK %d, %s", a.name, j.feature, v.title)
	return b.starters.get(key, func() (starter, error) {
		start := time.Now()
		s, err := v.prepare(ctx, b.workspace, j, a)
		if err != nil {
			return s, err
		}
		reportPrepared(key, start)
		return s, preload(s.files...)
	})
}

func reportPrepared(what string, start time.Time) {
	if took := time.Since(start); took > time.Second {
		fmt.Fprintf(os.Stderr, "bench: prepared %s in %s\n", what, took.Round(time.Second))
	}
}

// prepareAll prepares several variants at a time, but one after another those that
// share a cache. Their errors are kept with their starters.
func (b *bench) prepareAll(ctx context.Context, apps []app, variants []variant) error {
	group := parallelGroup()
	for _, baseline := range []bool{false, true} { // Only baselines use no cache.
		for _, a := range apps {
			for _, j := range b.jdks {
				group.Go(func() error {
					for _, v := range filter(variants, func(v variant) bool { return v.baseline == baseline && v.appliesTo(j, a) }) {
						_, _ = b.starter(ctx, v, j, a)
					}
					return ctx.Err()
				})
			}
		}
	}
	return group.Wait()
}

// A sampler takes one sample from a prepared variant.
type sampler[T any] func(context.Context, starter) (T, error)

// eachAppAndJDK prepares the variants for every app and JDK. Then, for one app and JDK
// at a time, it calls f with a table like t and a contender for each variant.
func eachAppAndJDK[T any](ctx context.Context, b *bench, t results.Table, apps []app, variants []variant, sample sampler[T], f func(results.Table, []contender[T]) error) error {
	if err := b.prepareAll(ctx, apps, variants); err != nil {
		return err
	}
	for _, a := range apps {
		for _, j := range b.jdks {
			var contenders []contender[T]
			for _, v := range filter(variants, func(v variant) bool { return v.appliesTo(j, a) }) {
				s, err := b.starter(ctx, v, j, a)
				contenders = append(contenders, contender[T]{name: v.title, baseline: v.baseline, err: err,
					measure: func(ctx context.Context) (T, error) { return sample(ctx, s) }})
			}
			t.Subject, t.JDK = a.name, j.feature
			if err := f(t, contenders); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareVariants makes a table like t for each app and JDK, with a row for each variant.
func (b *bench) compareVariants(ctx context.Context, t results.Table, runs int, apps []app, variants []variant, sample sampler[float64]) error {
	return eachAppAndJDK(ctx, b, t, apps, variants, sample, func(t results.Table, contenders []contender[float64]) error {
		return b.compareFigures(ctx, t, runs, contenders)
	})
}

func filter[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

// unlessDone calls prepare, unless that succeeded for folder in an earlier invocation.
func unlessDone(folder string, prepare func() error) error {
	marker := filepath.Join(folder, "done")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if err := prepare(); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o600)
}
