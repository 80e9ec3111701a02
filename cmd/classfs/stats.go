package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"classfs/cache/report"
)

func statsCommand() *cobra.Command {
	var with report.Listings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stats [CACHE]",
		Short: "Show what a cache holds, and how launches have fared",
		Example: `  classfs stats --classpaths
  classfs stats ./web.cfs --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(_ context.Context, args []string) error {
			c, err := openCache(args)
			if err != nil {
				return err
			}
			s, err := c.Snapshot()
			if err != nil {
				return err
			}
			stats, err := report.Gather(c.Path(), s, with)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(stats)
			}
			_, err = os.Stdout.Write(stats.Table())
			return err
		}),
	}
	cmd.Flags().BoolVar(&with.Classpaths, "classpaths", false, "list each classpath with its entries")
	cmd.Flags().BoolVar(&with.Stale, "stale", false, "list the stale versions, archives and classes")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printJSON[T any](value T) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(value)
}
