// Command classfs is a shared class cache for the stock HotSpot JVM. Run
// `classfs --help`, or see docs/commands.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"classfs/cache/report"
	"classfs/cmd/classfs/internal/early"
	"classfs/vmshim/snapshot/sandbox"
)

// version is set by the linker in a release.
var version = "devel"

// The exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// The launcher goes before all else: it has no flags and no time to spare.
	args := os.Args[1:]
	if invoked, javaArgs, ok := early.Launch(); ok {
		if args = scriptArgs(invoked, javaArgs); args == nil {
			os.Exit(complain(launch(invoked, javaArgs)))
		}
	} else if len(args) > 2 && args[0] == sandbox.Command { // Each restore waits for this.
		sandbox.Init(args[1:])
	} else if slices.Contains(mountHelpers, filepath.Base(os.Args[0])) {
		os.Exit(mountHelper(args))
	}

	root := newRoot()
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	var failed failure
	switch {
	case err == nil:
	case errors.As(err, &failed):
		os.Exit(complain(failed.error))
	default:
		complain(err)
		fmt.Fprintf(os.Stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
		os.Exit(exitUsage)
	}
}

// complain prints any error as one line and returns the exit code.
func complain(err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "classfs:", report.Printable(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; ")))
	return exitFailed
}

// A failure is an error of a command that was used rightly.
type failure struct{ error }

// A misuse is an error in a command line that cobra cannot see.
type misuse struct{ error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

// action makes a command's function.
func action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd.Context(), args)
		if err == nil || errors.As(err, new(misuse)) {
			return err
		}
		return failure{err}
	}
}

// cancellableAction is action for a command with something to clean up. A signal ends
// its context rather than the process; the others are safe to kill anywhere.
func cancellableAction(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return action(func(ctx context.Context, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		return run(ctx, args)
	})
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "classfs",
		Short: "A shared class cache for the stock HotSpot JVM",
		Long: `classfs starts Java applications faster from a cache that fills itself and stays
fresh, and serves that cache as a filesystem. It is for Linux.

CACHE is a path if it holds a / or a ., or names an existing file. Otherwise it is
a name, for classfs/NAME.cfs in $CACHE_DIRECTORY, $XDG_CACHE_HOME or ~/.cache.
Where it is left out it is $CLASSFS_CACHE, or else the name "default".`,
		Example: `  classfs java -jar app.jar
  classfs mount default /mnt/cls`,
		Version:       describeVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.NoArgs,
		RunE:          needSubcommand,
	}
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group("run", "Run applications:", javaCommand(), runCommand(), explainCommand(), compareCommand(), trainCommand(), prepareCommand(), dumpCommand(), snapshotCommand(), restoreCommand(), waitCommand(), homeCommand(), helperCommand())
	group("browse", "Fill and browse a cache:", addCommand(), mountCommand(), unmountCommand(), vmCommand(), statsCommand(), metricsCommand())
	group("fleet", "Warm other machines:", pushCommand(), pullCommand())
	group("keep", "Look after caches:", listCommand(), verifyCommand(), gcCommand(), limitCommand(), shareCommand(), removeCommand(), destroyCommand())
	root.AddCommand(completionCommand(root))
	completeOperands(root)
	root.AddCommand(internalCommands()...)
	return root
}

func needSubcommand(cmd *cobra.Command, _ []string) error {
	cmd.SetOut(os.Stderr)
	return errors.Join(cmd.Help(), errors.New("a command is needed"))
}

func describeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "devel" && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return version
}
