package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"classfs/cache/report"
	"classfs/vmshim/ready"
	"classfs/vmshim/snapshot"
	"classfs/vmshim/snapshot/sandbox"
)

// snapshotFlags are those of the command snapshot.
type snapshotFlags struct {
	targetFlags
	when                 readyFlags
	warmUp               string
	keepRunning, ifStale bool
}

func snapshotCommand() *cobra.Command {
	var flags snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot [--ready R] [--warm-up COMMAND] [--user NAME] [--command] -- ARG...",
		Short: "Start an application, and store its running process for restore",
		Long: `Run java with these arguments until the application is ready, or calls org.crac's
Core.checkpointRestore, and store an image of its process. classfs restore then
starts from there. It needs CRIU 3.19 or later, and root or user namespaces.

An open connection, or a file other than a log that is being written, refuses the
snapshot. The image holds all of the application's memory, and only you can read it.`,
		Example: `  classfs snapshot --ready http://localhost:8080/health -- -jar app.jar
  classfs snapshot --ready port:8080 --warm-up 'wrk -d 10 http://localhost:8080/' -- -jar app.jar
  classfs snapshot --ready port:8080 --command -- bin/catalina.sh run`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			if flags.warmUp != "" && flags.when.condition == (ready.Condition{}) {
				return misusef("--warm-up needs --ready")
			}
			progress := func(step string) { note("%s", step) }
			switch {
			case flags.invoked != "":
				return flags.takeForScript(ctx, args)
			case !flags.isCommand:
				_, err := flags.take(ctx, args, progress)
				return err
			}
			if err := redirectScript(args); err != nil {
				return err
			}
			return snapshot.RunScript(ctx, args, flags.keepRunning, flags.when.timeout, progress)
		}),
	}
	flags.when.addTo(cmd)
	cmd.Flags().Lookup("ready").Usage = "when it has started: port:N, an http:// URL or log:REGEX; with none, when it asks"
	cmd.Flags().Lookup("ready").DefValue = ""
	cmd.Flags().StringVar(&flags.warmUp, "warm-up", "", "a shell command to run once it is ready, so that the image holds compiled code")
	cmd.Flags().BoolVar(&flags.keepRunning, "keep-running", false, "let the application run on afterwards, until it ends or classfs gets SIGTERM")
	cmd.Flags().BoolVar(&flags.ifStale, "if-stale", false, "do nothing if restore would find a snapshot that fits")
	flags.addTo(cmd)
	return cmd
}

// takeForScript stands in for a script's java. If that is not the service, it behaves as java would.
func (f *snapshotFlags) takeForScript(ctx context.Context, args []string) error {
	reporter, err := snapshot.NewReporter()
	if err != nil {
		return err
	}
	jvm, err := f.take(ctx, args, reporter.Progress)
	if errors.Is(err, snapshot.ErrAuxiliary) {
		return launch(f.invoked, args)
	}
	if ended, ok := errors.AsType[*snapshot.EndedError](err); ok {
		if reporter.Progress(ended.Error()); ended.Success() {
			return jvm.MarkAuxiliary()
		}
		os.Exit(ended.ExitCode())
	}
	if reporter.Finish(err); err != nil {
		os.Exit(exitFailed)
	}
	return nil
}

// take returns the application that it has run and ended, if any.
func (f *snapshotFlags) take(ctx context.Context, args []string, progress func(string)) (*snapshot.Application, error) {
	request := snapshot.Request{Ready: f.when.condition, WarmUp: f.warmUp, Timeout: f.when.timeout, Progress: progress}
	var err error
	if request.User, err = sandbox.LookUpUser(f.user); err != nil {
		return nil, err
	}
	if request.Request, err = applicationRequest(args); err != nil {
		return nil, err
	}
	if request.Invoked = f.invoked; f.ifStale {
		s, err := snapshot.Current(request.Launch)
		if err == nil {
			progress("the snapshot still fits: snapshots/" + s.Name)
			return nil, nil
		}
		progress(err.Error())
	}
	jvm, err := snapshot.Start(ctx, request)
	if err == nil {
		err = f.finish(ctx, jvm, progress)
	}
	if err != nil {
		return jvm, fmt.Errorf("no snapshot: %w", err)
	}
	return jvm, nil
}

func (f *snapshotFlags) finish(ctx context.Context, jvm *snapshot.Application, progress func(string)) error {
	s, err := jvm.Take(ctx)
	if err != nil {
		// One that has asked gets an exception, and decides for itself what follows.
		if !errors.As(err, new(*snapshot.EndedError)) && (f.keepRunning || jvm.Requested) {
			progress("no snapshot: " + strings.ReplaceAll(err.Error(), "\n", "; "))
			jvm.Wait(ctx)
			err = errors.New("the application has run without one")
		}
		jvm.Stop()
		return err
	}
	if !f.keepRunning {
		if err := jvm.Replace(s); err != nil {
			return err
		}
	}
	for _, log := range s.Logs {
		progress("each restore will append to " + log.Path)
	}
	progress(fmt.Sprintf("the snapshot holds %s: snapshots/%s", report.Size(s.Size()), s.Name))
	if f.keepRunning {
		jvm.Resume()
		jvm.Wait(ctx)
		jvm.Stop()
	}
	return nil
}
