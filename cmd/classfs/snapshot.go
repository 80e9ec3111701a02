package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"classfs/cache/report"
	"classfs/vmshim/ready"
	"classfs/vmshim/snapshot"
)

func snapshotCommand() *cobra.Command {
	var when readyFlags
	var warmUp string
	var keepRunning bool
	cmd := &cobra.Command{
		Use:   "snapshot [--ready R] [--warm-up COMMAND] -- ARG...",
		Short: "Start an application, and store its running process for restore",
		Long: `Run java with these arguments until the application is ready, or calls org.crac's
Core.checkpointRestore, and store an image of its process. classfs restore then
starts from there. It needs root, and criu on PATH.

An open connection or a file that is being written refuses the snapshot. The image
holds all of the application's memory, and only you can read it.`,
		Example: `  classfs snapshot --ready http://localhost:8080/health -- -jar app.jar
  classfs snapshot --ready port:8080 --warm-up 'wrk -d 10 http://localhost:8080/' -- -jar app.jar`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: tidyAction(func(ctx context.Context, args []string) error {
			if warmUp != "" && when.condition == (ready.Condition{}) {
				return misusef("--warm-up needs --ready")
			}
			req, err := applicationRequest(args)
			if err != nil {
				return err
			}
			jvm, err := snapshot.Start(ctx, snapshot.Request{
				Launch: req, Ready: when.condition, WarmUp: warmUp, Timeout: when.timeout,
			})
			if err != nil {
				return fmt.Errorf("no snapshot: %w", err)
			}
			return takeSnapshot(ctx, jvm, keepRunning)
		}),
	}
	when.addTo(cmd)
	cmd.Flags().Lookup("ready").Usage = "when it has started: port:N, an http:// URL or log:REGEX; with none, when it asks"
	cmd.Flags().Lookup("ready").DefValue = ""
	cmd.Flags().StringVar(&warmUp, "warm-up", "", "a shell command to run once it is ready, so that the image holds compiled code")
	cmd.Flags().BoolVar(&keepRunning, "keep-running", false, "let the application run on afterwards, until it ends or classfs gets SIGTERM")
	return cmd
}

func takeSnapshot(ctx context.Context, jvm *snapshot.Application, keepRunning bool) error {
	s, err := jvm.Take(ctx)
	if err != nil {
		err = fmt.Errorf("no snapshot: %w", err)
		// One that has asked gets an exception, and decides for itself what follows.
		if keepRunning || jvm.Requested {
			complain(err)
			jvm.Wait(ctx)
			err = errors.New("the application has run without a snapshot")
		}
		jvm.Stop()
		return err
	}
	if !keepRunning {
		if err := jvm.Replace(s); err != nil {
			return fmt.Errorf("no snapshot: %w", err)
		}
	}
	note("the snapshot holds %s: snapshots/%s", report.Size(s.Size()), s.Name)
	if !jvm.Archived {
		note("it would be smaller, and restore sooner, if taken after classfs train")
	}
	if keepRunning {
		jvm.Resume()
		jvm.Wait(ctx)
		jvm.Stop()
	}
	return nil
}
