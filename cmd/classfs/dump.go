package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"classfs/vmshim/cmdline"
	"classfs/vmshim/running"
	"classfs/vmshim/train"
)

func dumpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dump PID",
		Short: "Build an archive from the classes that a running JVM has loaded",
		Long: `Ask a running JVM, through jcmd, which classes it has loaded, and build the archive
for the command that started it. Its next start through classfs java is then warm.`,
		Example: "  classfs dump 4711",
		Args:    cobra.ExactArgs(1),
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			pid, err := strconv.Atoi(args[0])
			if err != nil || pid <= 0 {
				return misusef("%q is not a process id", args[0])
			}
			jvm, err := running.Find(pid)
			if err != nil {
				return err
			}
			bar := startProgress("building")
			p, err := train.Dump(ctx, jvm, cmdline.CurrentEnvironment())
			bar.end()
			return announce(p, err)
		}),
	}
}
