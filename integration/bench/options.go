package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// options holds the parsed flags.
type options struct {
	sections []section
	apps     []app
	tools    []tool
	variants []variant
	jdks     []jdk
	limits   []cpuLimit
	runs     int

	classfs, keep string
	user          int

	load, walk time.Duration
	concurrent []int
	catalog    int

	jsonFile, from, chart string
}

func parseFlags() (*options, error) {
	var o options
	pflag.CommandLine.SortFlags = false
	pickSections := choose("sections", "what to measure", sections, &o.sections)
	var programs []keyed
	pickPrograms := choose("apps", "applications, and the programs of the tools section", slices.Concat(asKeyed(apps), asKeyed(tools)), &programs)
	pickVariants := choose("contenders", "ways to start an application", variants, &o.variants)
	compact := pflag.Bool("compact-headers", false, "add a contender: classfs, mounted, with compact object headers, from JDK 25 on")
	tries := pflag.StringArray("try", nil, "add a contender: classfs, mounted, with these JVM `options` (may be repeated)")
	features := pflag.IntSlice("jdks", []int{17, 25}, "JDKs in build/jdk, 17 or later")
	cpus := pflag.IntSlice("cpus", []int{runtime.NumCPU()}, "measure on each of these numbers of CPUs")
	pflag.IntVar(&o.runs, "runs", 7, "runs of each contender, at most 3 for tools; 0 only prepares, for --keep")
	pflag.StringVar(&o.classfs, "classfs", "bin/classfs", "the `binary` to measure")
	pflag.StringVar(&o.keep, "keep", "", "keep archives and warm caches in this `folder`, for later invocations")
	pflag.IntVar(&o.user, "user", os.Getuid(), "run as this user `id`, which takes root; to mount, it needs a name")
	pflag.DurationVar(&o.load, "load", time.Minute, "throughput: how long each JVM is warmed up under load; its peak takes half as long again")
	pflag.IntSliceVar(&o.concurrent, "concurrent", []int{2, 16, 32}, "concurrent: how many JVMs start at once")
	pflag.IntVar(&o.catalog, "catalog", 100, "catalog: how many applications of 10,000 classes the large cache holds")
	pflag.DurationVar(&o.walk, "walk", time.Minute, "catalog: when to stop a walk of the mount")
	pflag.StringVar(&o.jsonFile, "json", os.DevNull, "append each table, with every sample, to this `file` as a line of JSON")
	pflag.StringVar(&o.from, "from", "", "measure nothing: print the tables in this JSON `file` as Markdown")
	pflag.StringVar(&o.chart, "chart", "", "with --from: draw the start-up times into this SVG `file`")
	pflag.Parse()

	switch {
	case pflag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", pflag.Arg(0))
	case o.from != "":
		return &o, nil
	case o.chart != "":
		return nil, errors.New("--chart needs --from")
	case o.runs < 0 || o.catalog < 1 || len(*features) == 0 || len(*cpus) == 0 || slices.ContainsFunc(o.concurrent, func(n int) bool { return n < 1 }):
		return nil, errors.New("--runs, --catalog, --jdks, --cpus or --concurrent asks for too few")
	case o.load < minLoad:
		return nil, fmt.Errorf("--load must be at least %s", minLoad)
	}
	errs := []error{pickSections(), pickPrograms(), pickVariants()}
	o.apps, o.tools = ofType[app](programs), ofType[tool](programs)
	if *compact {
		o.variants = append(o.variants, compactHeaders)
	}
	for _, try := range *tries {
		o.variants = append(o.variants, withOptions(0, strings.Fields(try)...))
	}
	for _, feature := range *features {
		j, err := findJDK(feature)
		o.jdks, errs = append(o.jdks, j), append(errs, err)
	}
	for _, n := range *cpus {
		limit, err := limitCPUs(n)
		o.limits, errs = append(o.limits, limit), append(errs, err)
	}
	return &o, errors.Join(errs...)
}

// keyed is what a flag can select by name.
type keyed interface{ key() string }

func asKeyed[T keyed](items []T) (all []keyed) {
	for _, item := range items {
		all = append(all, item)
	}
	return all
}

func ofType[T keyed](all []keyed) (items []T) {
	for _, item := range all {
		if item, ok := item.(T); ok {
			items = append(items, item)
		}
	}
	return items
}

// choose defines a flag that selects among all by name. After parsing, the
// function that it returns stores the selection.
func choose[T keyed](flag, usage string, all []T, chosen *[]T) func() error {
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
