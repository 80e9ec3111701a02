package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"classfs/vmshim/helper"
)

func helperCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "helper",
		Short:   "Hand out the Java library for custom class loaders",
		Example: "  classfs helper jar lib/classfs-helper.jar",
		Args:    cobra.NoArgs,
		RunE:    needSubcommand,
	}
	cmd.AddCommand(helperJarCommand(), helperStoreCommand())
	return cmd
}

func helperJarCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "jar FILE",
		Short: "Write the library's jar",
		Long: `Write the jar of the library by which a class loader keeps the classes that it
generates or transforms in the cache. It needs Java 11 and nothing else.`,
		Example: "  classfs helper jar lib/classfs-helper.jar",
		Args:    cobra.ExactArgs(1),
		RunE: action(func(_ context.Context, args []string) error {
			return os.WriteFile(args[0], helper.Jar, 0o644)
		}),
	}
}

// helperStoreCommand is run by the library, with a batch on its standard input.
func helperStoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "store CACHE",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: action(func(ctx context.Context, args []string) error {
			// What stops the JVM's process group must not lose its batch. This ends soon after it.
			signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
			path, err := locate(args)
			if err != nil {
				return err
			}
			return helper.Store(ctx, path, os.Stdin)
		}),
	}
}
