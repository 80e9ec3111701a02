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

// knownCaches adds the base and the mounted caches to the user's own.
func knownCaches(dirs ...string) []string {
	paths := maintenance.CachesIn(dirs...)
	if len(dirs) == 0 {
		if base := cache.Env(os.Getenv).BasePath(); base != "" {
			paths = append(paths, base)
		}
		mounted, _ := mounts.All() // without /proc none is known
		for _, m := range mounted {
			paths = append(paths, m.Cache)
		}
	}
	return paths
}

func list(dirs []string, asJSON bool) error {
	all := maintenance.Summarize(knownCaches(dirs...))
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
