package vmshim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"classfs/vmshim/builder"
)

// Train has run start the application once, to record its classes, and builds
// its archive. It returns the plan that a launch then gets.
func Train(ctx context.Context, args []string, options Options, run func(*exec.Cmd) error) (*Plan, error) {
	return build(ctx, args, options, func(plan *Plan) error {
		cmd := exec.Command(plan.Java, plan.Args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return run(cmd)
	})
}

// Prepare builds the archive for a command from the application's last class
// list, without running it. It returns the plan that a launch then gets.
func Prepare(ctx context.Context, args []string, options Options) (*Plan, error) {
	return build(ctx, args, options, func(plan *Plan) error {
		if _, err := plan.own.snapshot.ArchiveOfApp(plan.job.App); err != nil {
			return errors.New("this application has no class list yet: run it once, or use classfs train")
		}
		return nil
	})
}

func build(ctx context.Context, args []string, options Options, record func(*Plan) error) (*Plan, error) {
	plan, err := trainable(ctx, args, options)
	if err != nil {
		return nil, err
	}
	if plan.job == nil { // a hit in a cache that is not ours to write
		return plan, nil
	}
	spool := plan.own.spool()
	defer os.Remove(plan.recording) //nolint:errcheck // it is gone unless the run failed
	if err := record(plan); err != nil {
		return nil, err
	}
	if err := errors.Join(plan.memo.Save(), plan.noteUse(), spool.Hand(plan.job, plan.recording)); err != nil {
		return nil, err
	}
	if err := builder.Wait(ctx, plan.own.cache); err != nil {
		return nil, err
	}
	if plan, err = Make(args, options); err != nil {
		return nil, err
	}
	if plan.Outcome != Hit {
		return nil, fmt.Errorf("no archive was built: %w", plan.Reason)
	}
	return plan, nil
}

// trainable returns a prepared plan that records, once the cache has nothing
// pending: a class list from an earlier launch, a repair, or a new JDK to probe.
func trainable(ctx context.Context, args []string, options Options) (*Plan, error) {
	options.launching, options.training = true, true
	for attempt := 1; ; attempt++ {
		plan, err := prepared(args, options)
		if err != nil {
			return nil, err
		}
		plan.leave()
		if s := plan.own; attempt == 1 && s != nil && s.writable && plan.askForHelp() == nil && s.spool().Due() {
			_ = builder.Wait(ctx, s.cache) // others' failures are not ours, and ours will recur
			continue
		}
		if plan.Outcome == Fallback {
			return nil, fmt.Errorf("this command can have no archive: %s %s", plan.Reason.Why, plan.Reason.Fix)
		}
		return plan, nil
	}
}
