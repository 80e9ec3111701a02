package main

import (
	"context"

	"github.com/spf13/cobra"

	"classfs/cache/maintenance"
)

func removeCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "remove CACHE NAME...",
		Short: "Remove classpaths, archives, snapshots or VMs from a cache",
		Long: `Remove classpaths, with their versions and archives, or archives, snapshots or VMs,
and give the space back. NAME is as in the tree (classpaths/app, aot/KEY, vm/17), or
a name that only one of them has. It refuses what a running JVM uses.`,
		Example: "  classfs remove default app vm/17",
		Args:    cobra.MinimumNArgs(2),
		RunE: action(func(ctx context.Context, args []string) error {
			c, err := openCache(args)
			if err != nil {
				return err
			}
			bar := startProgress("removing")
			result, err := maintenance.Remove(ctx, c, args[1:])
			if bar.end(); err != nil {
				return err
			}
			return printCollection(c, result, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
