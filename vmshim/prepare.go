package vmshim

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/builder"
	"classfs/vmshim/plan"
	"classfs/vmshim/queue"
)

// Prepare makes the files that a plan names, and leaves its job for the builder. It returns
// the plan that can then be run, which is a lesser one if something has failed.
func (in *Inspection) Prepare(p plan.Plan) plan.Plan {
	if p.Outcome == plan.Fallback {
		return p
	}
	if err := in.MakeFiles(p); err != nil {
		return plan.Untouched(in.Facts, err)
	}
	switch err := in.startRecording(p); {
	case err == nil:
		return p
	case p.Outcome == plan.Hit && in.Facts.Goal == plan.Start: // A full disk is no reason to give up an archive.
		facts := *in.Facts
		facts.Goal = plan.NoRecording
		return plan.Decide(&facts)
	default:
		return plan.Untouched(in.Facts, err)
	}
}

// MakeFiles sees that all that the JVM is given is there and whole.
func (in *Inspection) MakeFiles(p plan.Plan) error {
	if len(p.Copies) > 0 { // Only the user's own cache is ever written.
		if err := sidecar.EnsureCopies(in.own.cache, in.digests, p.Copies); err != nil {
			return err
		}
	}
	var files []string
	if p.ROM.Path != "" {
		files = append(files, p.From.Sidecar.Path(p.ROM.Path))
	}
	if p.Archive != nil {
		files = append(files, p.ArchivePath())
	}
	err := pageIn(files)
	if errors.Is(err, syscall.EIO) {
		return fmt.Errorf("%w: %w", cache.ErrDamaged, err)
	}
	return err
}

// startRecording creates the recording's files first, since a JVM that cannot create them warns or fails.
func (in *Inspection) startRecording(p plan.Plan) error {
	if p.Job == nil {
		return nil
	}
	q := in.own.queue()
	err := q.Create(p.Recording)
	if err == nil && p.Spec.IsFat() {
		err = q.Create(queue.LoaderListPath(p.Recording))
	}
	if err != nil || in.Facts.Goal >= plan.Train {
		return err
	}
	return q.Submit(p.Job)
}

// Check asks the JVM whether it accepts the archive that was built for the
// command. It runs neither the application nor its agents.
func (in *Inspection) Check(ctx context.Context, p plan.Plan) error {
	if p.Outcome != plan.Hit {
		return fmt.Errorf("no archive was built for this command (%s: %s)", p.Outcome, p.Reason.Code)
	}
	if err := in.MakeFiles(p); err != nil {
		return err
	}
	return builder.Accepts(ctx, in.Facts.JDK.Java, in.Facts.Env, p.Spec, p.ArchivePath(), in.Facts.Command.ClassPath)
}
