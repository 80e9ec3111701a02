package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"classfs/integration/bench/results"
)

// A walker is a tool that goes through a tree, and the line that it prints for each entry.
type walker struct {
	argv  []string
	entry *regexp.Regexp
}

var walkers = []walker{
	{[]string{"find"}, regexp.MustCompile(`^/`)},
	{[]string{"ls", "-lR"}, regexp.MustCompile(`^[-dl]r`)},
	{[]string{"getfattr", "-R", "-h", "-d"}, regexp.MustCompile(`^# file: `)},
}

// A walk records how far a walker got.
type walk struct {
	ms      float64
	entries int
	stopped bool
}

// timeWalks runs each walker once, over a new mount of the whole cache.
func (b *bench) timeWalks(ctx context.Context, t results.Table, c *cache) error {
	var contenders []contender[walk]
	for _, w := range walkers {
		contenders = append(contenders, contender[walk]{name: strings.Join(w.argv, " "), measure: func(ctx context.Context) (walk, error) {
			if err := errors.Join(c.unmount(), c.mount()); err != nil {
				return walk{}, err
			}
			return b.walkOnce(ctx, w, c.dir)
		}})
	}
	return compare(ctx, b, t, min(b.runs, 1), contenders, func(t results.Table, measured []contender[walk]) error {
		t = tabulate(t, "µs per entry", measured, func(w walk) float64 { return 1000 * w.ms / float64(w.entries) })
		for i, c := range measured {
			t.Rows[i].Note = c.samples[0].String()
		}
		return b.publish(t)
	})
}

func (w walk) String() string {
	if w.stopped {
		return fmt.Sprintf("stopped after %d entries in %.1f s", w.entries, w.ms/1000)
	}
	return fmt.Sprintf("all %d entries in %.1f s", w.entries, w.ms/1000)
}

func (b *bench) walkOnce(ctx context.Context, with walker, dir string) (w walk, err error) {
	p, err := b.start(program(with.argv...).with(dir))
	if err != nil {
		return w, err
	}
	limited, cancel := context.WithTimeout(ctx, b.walk)
	defer cancel()
	if w.ms, err = p.awaitExit(limited); errors.Is(err, context.DeadlineExceeded) {
		w.ms, w.stopped, err = millis(time.Since(p.started)), true, nil
	}
	if err := errors.Join(err, p.kill()); err != nil {
		return w, err
	}
	if w.entries, err = countLines(p.log, with.entry); err == nil && w.entries == 0 {
		err = p.failure("listed nothing")
	}
	return w, errors.Join(err, os.Remove(p.log))
}

func countLines(path string, like *regexp.Regexp) (n int, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	for lines.Scan() {
		if like.Match(lines.Bytes()) {
			n++
		}
	}
	return n, lines.Err()
}
