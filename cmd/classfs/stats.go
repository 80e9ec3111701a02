package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/vmshim/running"
)

func statsCommand() *cobra.Command {
	var with report.Listings
	var archives, classes, jvms, asJSON bool
	cmd := &cobra.Command{
		Use:   "stats [CACHE]",
		Short: "Show what a cache holds, and how launches have fared",
		Example: `  classfs stats --apps
  classfs stats ./web.cfs --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(_ context.Context, args []string) error {
			c, err := openCache(args)
			if err != nil {
				return err
			}
			s, err := c.ReadView()
			if err != nil {
				return err
			}
			stats, err := report.Gather(c.Path(), s, with)
			if err != nil {
				return err
			}
			var more listings
			if archives {
				err = more.addArchives(s)
			}
			if classes && err == nil {
				err = more.addClasses(s)
			}
			if jvms {
				more.JVMs = running.JVMs(c.Path())
			}
			switch {
			case err != nil:
				return cache.WithPath(c.Path(), err)
			case asJSON:
				return printJSON(struct {
					*report.Stats
					listings
				}{stats, more})
			}
			out := bufio.NewWriter(os.Stdout)
			fmt.Fprintf(out, "%s", stats.Table())
			return cmp.Or(more.print(out), out.Flush())
		}),
	}
	cmd.Flags().BoolVar(&with.Apps, "apps", false, "list each application with its launches, and the share of its classes that its archive serves")
	cmd.Flags().BoolVar(&with.Classpaths, "classpaths", false, "list each classpath with its entries")
	cmd.Flags().BoolVar(&with.Stale, "stale", false, "list the stale versions, archives, snapshots and classes")
	cmd.Flags().BoolVar(&archives, "archives", false, "list the archives")
	cmd.Flags().BoolVar(&with.Snapshots, "snapshots", false, "list your snapshots")
	cmd.Flags().BoolVar(&classes, "classes", false, "list the ROM classes")
	cmd.Flags().BoolVar(&jvms, "jvms", false, "list the running JVMs that use the cache, with their shared and private memory")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
