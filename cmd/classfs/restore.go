package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"classfs/vmshim"
	"classfs/vmshim/openj9"
	"classfs/vmshim/snapshot"
	"classfs/vmshim/snapshot/image"
	"classfs/vmshim/snapshot/sandbox"
)

// restoreFlags are those of the command restore.
type restoreFlags struct {
	targetFlags
	ports image.Ports
}

func restoreCommand() *cobra.Command {
	var flags restoreFlags
	cmd := &cobra.Command{
		Use:   "restore [--publish NEW:OLD] [--user NAME] [--command] -- ARG...",
		Short: "Run `java ARG...` from its snapshot",
		Long: `Restore the snapshot that was taken with these arguments, with this command's
standard streams. Signals pass to the application, and the exit code is its own.
If no snapshot fits, or CRIU cannot run, say why and start as classfs java does.
With --publish fail instead, since that start would listen on the old port.

  CLASSFS_VOLATILE  more variables that may differ from the snapshot's, such as RUN_ID,TRACE_*`,
		Example: `  classfs restore -- -jar app.jar
  classfs restore --publish 8081:8080 -- -jar app.jar
  classfs restore --command -- bin/catalina.sh run`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE:                  action(func(_ context.Context, args []string) error { return flags.restoreOrLaunch(args) }),
	}
	cmd.Flags().Var(&flags.ports, "publish", "listen on port NEW where the snapshot listened on OLD; may be repeated")
	flags.addTo(cmd)
	return cmd
}

// restoreOrLaunch returns only if it fails.
func (f *restoreFlags) restoreOrLaunch(args []string) error {
	if f.isCommand && f.invoked == "" {
		if err := redirectScript(args); err != nil {
			return err
		}
		return execCommand(args)
	}
	user, err := sandbox.LookUpUser(f.user)
	if err != nil {
		return err
	}
	err = f.restore(args, user)
	switch {
	case f.invoked != "" && errors.Is(err, snapshot.ErrAuxiliary):
	case len(f.ports) > 0:
		return fmt.Errorf("--publish needs a restore: %w", err)
	default:
		complain(fmt.Errorf("starting without a snapshot: %w", err))
	}
	if user != nil {
		return user.Exec(append([]string{"java"}, args...)...)
	}
	return launch(f.invoked, args)
}

// restore exits with the application's code, or else returns why that has not run.
func (f *restoreFlags) restore(args []string, user *sandbox.User) error {
	req := vmshim.NewRequest(args)
	req.Invoked = f.invoked
	if _, err := openj9.Apply(&req); err != nil {
		return err
	}
	jvm, err := snapshot.Restore(snapshot.Launch{Request: req, User: user}, f.ports)
	if err != nil {
		return err
	}
	if len(jvm.Late) > 0 {
		note("the application read %s before the snapshot, and may have kept the old value", strings.Join(jvm.Late, ", "))
	}
	os.Exit(jvm.Run())
	return nil
}
