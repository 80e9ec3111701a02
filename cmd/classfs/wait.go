package main

import (
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"classfs/vmshim/builder"
)

func waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "wait [CACHE]",
		Short: "Finish all pending work on the cache",
		Long: `Build the archives that launches have left pending, then return. For a JVM that
still runs, it waits until that has stopped loading classes.`,
		Example: "  classfs java -jar tool.jar && classfs wait",
		Args:    cobra.MaximumNArgs(1),
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			c, err := openCache(args)
			if errors.Is(err, fs.ErrNotExist) && len(args) == 0 {
				return nil // nothing has been launched yet
			}
			if err != nil {
				return err
			}
			bar := startProgress("building")
			failures, err := builder.Wait(ctx, c)
			bar.end()
			for _, failure := range failures {
				note("no archive was built for %s", failure)
			}
			return err
		}),
	}
}
