package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"classfs/fs/daemon"
	"classfs/fs/view"
	"classfs/vmshim"
	"classfs/vmshim/builder"
	"classfs/vmshim/process"
)

// internalCommands returns the commands by which classfs starts itself.
func internalCommands() []*cobra.Command {
	commands := []*cobra.Command{
		{Use: daemon.Command, RunE: cancellableAction(daemon.Run)},
		{Use: process.DetachCommand, RunE: action(func(_ context.Context, args []string) error { return process.Orphan(args) })},
		{Use: process.ScheduleCommand, Args: cobra.ExactArgs(1), Run: func(_ *cobra.Command, args []string) { process.Schedule(args[0]) }},
		{Use: view.ArchiveCommand, Args: cobra.ExactArgs(4), RunE: action(printArchiveForArgfile)},
		{Use: builder.Command, Args: cobra.ExactArgs(1), RunE: cancellableAction(func(ctx context.Context, args []string) error {
			return builder.Background(ctx, args[0])
		})},
	}
	for _, cmd := range commands {
		cmd.Hidden, cmd.DisableFlagParsing = true, true
	}
	return commands
}

func printArchiveForArgfile(_ context.Context, args []string) error {
	pid, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	name, err := vmshim.ArchiveForArgfile(args[0], pid, args[2], args[3])
	fmt.Print(name)
	return err
}
