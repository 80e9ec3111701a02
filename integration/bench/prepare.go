package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"classfs/integration/bench/results"
)

// A digests makes each value once, also if it is asked for twice at a time.
type digests[T any] struct{ makers sync.Map }

func (m *digests[T]) get(key string, create func() (T, error)) (T, error) {
	once, _ := m.makers.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (T, error))()
}

// untimed returns a group that keeps every CPU busy, and no more.
func untimed() *errgroup.Group {
	group := new(errgroup.Group)
	group.SetLimit(runtime.NumCPU())
	return group
}

// starter prepares a way for an app and a JDK, unless that has been done.
func (b *bench) starter(ctx context.Context, w way, j jdk, a app) (starter, error) {
	key := fmt.Sprintf("%s, JDK %d, %s", a.name, j.feature, w.title)
	return b.starters.get(key, func() (starter, error) {
		start := time.Now()
		s, err := w.prepare(ctx, b.lab, j, a)
		if err != nil {
			return s, err
		}
		if took := time.Since(start); took > time.Second {
			fmt.Fprintf(os.Stderr, "bench: prepared %s in %s\n", key, took.Round(time.Second))
		}
		return s, preload(s.files...)
	})
}

// prepareAll prepares several ways at a time, but one after another those that
// share a cache. Their errors are kept with their starters.
func (b *bench) prepareAll(ctx context.Context, apps []app, ways []way) error {
	group := untimed()
	for _, baseline := range []bool{false, true} { // only baselines use no cache
		for _, a := range apps {
			for _, j := range b.jdks {
				group.Go(func() error {
					for _, w := range only(ways, func(w way) bool { return w.baseline == baseline && w.suits(j, a) }) {
						_, _ = b.starter(ctx, w, j, a)
					}
					return ctx.Err()
				})
			}
		}
	}
	return group.Wait()
}

// A probe takes one sample from a prepared way.
type probe[T any] func(context.Context, starter) (T, error)

// eachField prepares the ways for every app and JDK. Then, for one app and JDK
// at a time, it calls f with a table like t and a contender for each way.
func eachField[T any](ctx context.Context, b *bench, t results.Table, apps []app, ways []way, sample probe[T], f func(results.Table, []contender[T]) error) error {
	if err := b.prepareAll(ctx, apps, ways); err != nil {
		return err
	}
	for _, a := range apps {
		for _, j := range b.jdks {
			var field []contender[T]
			for _, w := range only(ways, func(w way) bool { return w.suits(j, a) }) {
				s, err := b.starter(ctx, w, j, a)
				field = append(field, contender[T]{name: w.title, baseline: w.baseline, err: err,
					measure: func(ctx context.Context) (T, error) { return sample(ctx, s) }})
			}
			t.Subject, t.JDK = a.name, j.feature
			if err := f(t, field); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareWays makes a table like t for each app and JDK, with a row for each way.
func (b *bench) compareWays(ctx context.Context, t results.Table, runs int, apps []app, ways []way, sample probe[float64]) error {
	return eachField(ctx, b, t, apps, ways, sample, func(t results.Table, field []contender[float64]) error {
		return b.compareFigures(ctx, t, runs, field)
	})
}

func only[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}
