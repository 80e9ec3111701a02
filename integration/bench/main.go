// Bench compares classfs with plain java and with the best that can be set up
// by hand. Run it through `make bench`, from the repository's top folder.
//
// A section (sections.go) makes tables. Each row of a table is a contender.
// Contenders run in turns, so that a change in the machine's load affects all alike.
// Whatever a contender needs is prepared once, and never beside a timed run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"classfs/integration/bench/results"
)

// A bench holds the state of one invocation.
type bench struct {
	*options
	*workspace
	saved    io.Writer // takes each table as JSON
	starters onceMap[starter]
	failures int
}

func main() {
	o, err := parseFlags()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	do := measure
	switch {
	case o.from != "":
		do = show
	case slices.ContainsFunc(o.apps, func(a app) bool { return a.exposed }):
		do = measureOffline
	}
	if err := do(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(o *options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Dying of a closed output would leave mounts behind.
	// The file is opened first, because the user that we become may not be allowed to.
	saved, err := os.OpenFile(o.jsonFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer saved.Close()
	ws, err := newWorkspace(o.classfs, o.keep, o.user)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ws.close()) }()

	b := &bench{options: o, workspace: ws, saved: saved}
	for _, s := range o.sections {
		start := time.Now()
		b.succeeded(s.name, s.measure(ctx, b))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %s\n\n", s.name, time.Since(start).Round(time.Second))
	}
	if b.failures > 0 {
		return fmt.Errorf("failures above: %d", b.failures)
	}
	return nil
}

// succeeded reports whether err is nil. A failure is shown at once and fails the
// benchmark at its end, so that it costs no other figure.
func (b *bench) succeeded(what string, err error) bool {
	if err != nil && !errors.Is(err, context.Canceled) {
		b.failures++
		fmt.Fprintf(os.Stderr, "bench: FAILED: %s: %v\n", what, err)
	}
	return err == nil
}

// show prints saved tables as Markdown, and draws the chart.
func show(o *options) error {
	file, err := os.Open(o.from)
	if err != nil {
		return err
	}
	defer file.Close()
	tables, err := results.Read(file)
	if err != nil {
		return fmt.Errorf("%s: %w", o.from, err)
	}
	for _, t := range tables {
		fmt.Println(t.Markdown())
	}
	if o.chart == "" {
		return nil
	}
	svg, err := results.Chart(tables)
	if err != nil {
		return fmt.Errorf("%s: %w", o.from, err)
	}
	return os.WriteFile(o.chart, svg, 0o644)
}
