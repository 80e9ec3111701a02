package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/mounts"
	"classfs/cache/report"
)

func listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [DIR...]",
		Short: "List every cache",
		Long: `List the caches in these folders or, by default, your own on disk and in memory,
the one that $CLASSFS_CACHE names, the base, and all that are mounted.`,
		Example: "  classfs list --json",
		RunE:    action(func(_ context.Context, dirs []string) error { return list(dirs, asJSON) }),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// cachesIn returns the caches in dirs or, if there are none, the user's own.
func cachesIn(dirs []string) ([]string, error) {
	for _, dir := range dirs {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, cache.WithPath(dir, err)
		}
	}
	if len(dirs) > 0 {
		return maintenance.CachesIn(dirs...), nil
	}
	paths := maintenance.CachesIn(cache.RuntimeFolder())
	if dir, err := cache.UserFolder(); err == nil {
		paths = append(maintenance.CachesIn(dir), paths...)
	}
	if path, err := cache.Locate(""); err == nil {
		paths = append(paths, path)
	}
	return paths, nil
}

// knownCaches adds the base and the mounted caches to the user's own.
func knownCaches(dirs ...string) ([]string, error) {
	paths, err := cachesIn(dirs)
	if len(dirs) == 0 {
		if base := cache.BasePath(); base != "" {
			paths = append(paths, base)
		}
		mounted, _ := mounts.All() // without /proc none is known
		for _, m := range mounted {
			paths = append(paths, m.Cache)
		}
	}
	return paths, err
}

func list(dirs []string, asJSON bool) error {
	paths, err := knownCaches(dirs...)
	if err != nil {
		return err
	}
	all := maintenance.Summarize(paths)
	if asJSON {
		return printJSON(all)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "NAME\tSIZE\tLAST USED\tFORMAT\tMOUNTED\tUSABLE\tPATH")
	for _, s := range all {
		mounted, usable := "no", "yes"
		if s.Mounted {
			mounted = strings.Join(s.Mounts, ", ")
		}
		if !s.Usable {
			usable = "no: " + s.Problem
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\t%s\t%s\n", report.Printable(s.Name), report.Size(s.Bytes), humanize.Time(s.LastUsed),
			s.Format, report.Printable(mounted), report.Printable(usable), report.Printable(s.Path))
	}
	return w.Flush()
}
