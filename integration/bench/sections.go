package main

import (
	"context"
	"fmt"
)

// A section measures one kind of thing, in one or more tables.
type section struct {
	name    string
	measure func(context.Context, *bench) error
}

var sections = []section{
	{"startup", startup},
	{"launcher", launcherOverhead},
	{"add", addTime},
	{"mount", mountTime},
	{"memory", memory},
}

func (s section) key() string { return s.name }

// A probe takes one sample from a prepared way.
type probe func(context.Context, *lab, starter) (float64, error)

// compareWays makes a table like t for each app and JDK, with a row for each way.
func (b *bench) compareWays(ctx context.Context, t table, runs int, apps []app, ways []way, sample probe) error {
	for _, a := range apps {
		for _, j := range b.jdks {
			t.Subject, t.JDK = a.name, j.feature
			err := b.compare(ctx, t, runs, func(l *lab) ([]contender, error) {
				return prepareWays(ctx, l, j, a, ways, sample)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func prepareWays(ctx context.Context, l *lab, j jdk, a app, ways []way, sample probe) ([]contender, error) {
	var contenders []contender
	for _, w := range ways {
		s, err := w.prepare(ctx, l, j, a)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.title, err)
		}
		contenders = append(contenders, contender{w.title, w.baseline, func(ctx context.Context) (float64, error) {
			value, err := sample(ctx, l, s)
			if err != nil {
				return 0, err
			}
			return value, s.settle(ctx)
		}})
	}
	return contenders, nil
}

// startup measures the time from exec to the first good response, or to exit.
func startup(ctx context.Context, b *bench) error {
	return b.compareWays(ctx, table{Section: "startup", Unit: "ms"}, b.runs, b.apps, b.ways, startupTime)
}

func startupTime(ctx context.Context, l *lab, s starter) (float64, error) {
	return l.workload(ctx, s.next())
}
