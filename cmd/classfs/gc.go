package main

import (
	"context"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/report"
)

func gcCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "gc [CACHE]",
		Short: "Drop what is stale, and give the space back",
		Long: `Drop what is stale and, past the soft limit, what was least recently used. What a
running JVM may still read stays, as do bundled VMs and classpaths added with --keep.`,
		Example: "  classfs gc",
		Args:    cobra.MaximumNArgs(1),
		RunE: action(func(ctx context.Context, args []string) error {
			c, err := openCache(args)
			if err != nil {
				return err
			}
			return collect(ctx, c, maintenance.Request{}, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func collect(ctx context.Context, c *cache.Cache, req maintenance.Request, asJSON bool) error {
	bar := startProgress("collecting")
	result, err := maintenance.Collect(ctx, c, req)
	if bar.end(); err != nil {
		return err
	}
	return printCollection(c, result, asJSON)
}

func printCollection(c *cache.Cache, result *maintenance.Result, asJSON bool) error {
	if asJSON {
		return printJSON(struct {
			Dropped []string `json:"dropped"`
			Before  int64    `json:"bytes_before"`
			After   int64    `json:"bytes_after"`
		}{append([]string{}, result.Dropped...), result.Before, result.After})
	}
	for _, name := range result.Dropped {
		say("dropped %s", name)
	}
	for _, name := range result.Reloaded {
		say("made classpath %s again from its sources", name)
	}
	for _, name := range result.Lost {
		say("lost classpath %s", name)
	}
	say("%s: %s, was %s", c.Path(), report.Size(result.After), report.Size(result.Before))
	return nil
}
