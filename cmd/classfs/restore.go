package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"classfs/vmshim"
	"classfs/vmshim/openj9"
	"classfs/vmshim/snapshot"
)

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore -- ARG...",
		Short: "Run `java ARG...` from its snapshot",
		Long: `Restore the snapshot that was taken with these arguments, with this command's
standard streams. Signals pass to the application, and the exit code is its own.
If no snapshot fits, or CRIU cannot run, say why and start as classfs java does.

  CLASSFS_VOLATILE  more variables that may differ from the snapshot's, such as RUN_ID,TRACE_*`,
		Example:               "  classfs restore -- -jar app.jar",
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: action(func(_ context.Context, args []string) error {
			jvm, err := restore(args)
			if err != nil {
				complain(fmt.Errorf("starting without a snapshot: %w", err))
				return launch("", args)
			}
			if len(jvm.Late) > 0 {
				note("the application read %s before the snapshot, and may have kept the old value", strings.Join(jvm.Late, ", "))
			}
			os.Exit(jvm.Run())
			return nil
		}),
	}
}

func restore(args []string) (*snapshot.Restored, error) {
	req := vmshim.NewRequest(args)
	if _, err := openj9.Apply(&req); err != nil {
		return nil, err
	}
	return snapshot.Restore(req)
}
