// Bench compares classfs with plain java and with the best that can be set up
// by hand. Run it through `make bench`, from the repository's top folder.
//
// A section (sections.go) makes tables. A table compares contenders, measured
// in turns so that a change in the machine's load falls on all of them alike.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
)

// bench is what was asked for, and the tables so far.
type bench struct {
	binary   string
	runs     int
	cpus     cpuLimit
	jdks     []jdk
	apps     []app
	ways     []way
	sections []section
	jsonFile string

	tables []table
}

func main() {
	b, err := parseFlags()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() (*bench, error) {
	var b bench
	pickSections := choose("sections", "what to measure", sections, &b.sections)
	pickApps := choose("apps", "applications", apps, &b.apps)
	pickWays := choose("contenders", "ways to start an application", ways, &b.ways)
	features := pflag.IntSlice("jdks", []int{17, 25}, "JDKs in build/jdk, 17 or later")
	cpus := pflag.Int("cpus", 0, "how many CPUs the measured programs may use (default all)")
	pflag.IntVar(&b.runs, "runs", 7, "runs of each contender")
	pflag.StringVar(&b.jsonFile, "json", "", "also write the tables, with every sample, to this `file`")
	binary := pflag.String("classfs", "bin/classfs", "the binary to measure")
	pflag.Parse()

	if pflag.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", pflag.Arg(0))
	}
	if b.runs < 1 {
		return nil, errors.New("--runs must be at least 1")
	}
	for _, feature := range *features {
		j, err := findJDK(feature)
		if err != nil {
			return nil, err
		}
		b.jdks = append(b.jdks, j)
	}
	var err error
	if b.cpus, err = limitCPUs(*cpus); err != nil {
		return nil, err
	}
	b.binary, err = filepath.Abs(*binary)
	return &b, errors.Join(err, pickSections(), pickApps(), pickWays())
}

// choose defines a flag that selects among all by name. After parsing, the
// function that it returns stores the selection.
func choose[T interface{ key() string }](flag, usage string, all []T, chosen *[]T) func() error {
	var keys []string
	for _, item := range all {
		keys = append(keys, item.key())
	}
	wanted := pflag.StringSlice(flag, slices.Clone(keys), usage)
	return func() error {
		for _, key := range *wanted {
			i := slices.Index(keys, key)
			if i < 0 {
				return fmt.Errorf("--%s: %q is none of %s", flag, key, strings.Join(keys, ", "))
			}
			*chosen = append(*chosen, all[i])
		}
		return nil
	}
}

func (b *bench) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	for _, s := range b.sections {
		if err := s.measure(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// compare has setUp fill a new lab with contenders, measures them into t, and
// reports it at once, so that a later failure loses nothing.
func (b *bench) compare(ctx context.Context, t table, runs int, setUp func(*lab) ([]contender, error)) (err error) {
	l, err := newLab(b.binary, b.cpus)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()

	t.CPUs = b.cpus.count()
	fmt.Println(t.heading())
	contenders, err := setUp(l)
	if err != nil {
		return err
	}
	if t.Rows, err = interleave(ctx, contenders, runs); err != nil {
		return err
	}
	b.tables = append(b.tables, t)
	return errors.Join(t.print(os.Stdout), b.writeJSON())
}

func (b *bench) writeJSON() error {
	if b.jsonFile == "" {
		return nil
	}
	text, err := json.MarshalIndent(b.tables, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(b.jsonFile, append(text, '\n'), 0o644)
}
