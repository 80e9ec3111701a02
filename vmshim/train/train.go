// Package train builds an application's archive on request: from a run, from the
// class list of its last version, or from a JVM that is running.
package train

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"classfs/cache"
	"classfs/vmshim"
	"classfs/vmshim/builder"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
	"classfs/vmshim/plan"
	"classfs/vmshim/queue"
	"classfs/vmshim/running"
)

// Run calls run to start the application once, to record its classes, and builds
// its archive. It returns the plan that a launch then gets.
func Run(ctx context.Context, req vmshim.Request, run func(*exec.Cmd) error) (plan.Plan, error) {
	req.Goal = plan.TrainProfile
	p, err := Build(ctx, req, func(p plan.Plan) error {
		cmd := exec.Command(p.Program, append(jdk.MachineOptions(p.Spec.Fit, req.Machine.CPUs, req.Machine.Memory > 0), p.Args()...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return run(cmd)
	})
	// An AOT cache is of no use after a redeploy, unless that replaces the whole image anyway.
	if inImage := req.Machine != (host.Machine{}); err == nil && p.Archive.Flag == jdk.AOTCacheFlag && !inImage {
		req.Goal = plan.TrainPortable
		_, err = Prepare(ctx, req)
	}
	return p, err
}

// Prepare builds the archive for a command from the application's last class
// list, without running it. It returns the plan that a launch then gets.
func Prepare(ctx context.Context, req vmshim.Request) (plan.Plan, error) {
	return Build(ctx, req, func(p plan.Plan) error {
		if _, err := p.From.Contents.ArchiveOfApp(p.App()); err != nil {
			return errors.New("this application has no class list yet: run it once, or use classfs train")
		}
		return nil
	})
}

// Dump builds the archive for the command that started a running JVM, from the classes
// that it has loaded. It uses that JVM's cache, unless only env names one.
func Dump(ctx context.Context, jvm *running.Target, env cmdline.Environment) (plan.Plan, error) {
	list, err := jvm.Classes(ctx)
	if err != nil {
		return plan.Plan{}, err
	}
	req := vmshim.Request{Args: plan.WithoutAdded(jvm.Args), Env: jvm.Environment()}
	if _, named := req.Env.Lookup("CLASSFS_CACHE"); !named && env.Get("CLASSFS_CACHE") != "" {
		path, _ := cache.Env(env.Get).Locate("")
		req.Cache = env.Path(path)
	}
	return Build(ctx, req, func(p plan.Plan) error { return os.WriteFile(p.Recording, list, 0) })
}

// Build calls record to fill in a plan's recording, and builds the archive from that.
// It returns the plan that a launch then gets.
func Build(ctx context.Context, req vmshim.Request, record func(plan.Plan) error) (plan.Plan, error) {
	req.Goal = max(req.Goal, plan.Train)
	in, p, err := planRecording(ctx, req)
	if err != nil || p.Job == nil { // A hit in a cache that is not ours to write has no job.
		return p, err
	}
	defer queue.Discard(p.Recording)
	if err := record(p); err != nil {
		return p, err
	}
	if err := errors.Join(in.NoteUse(p), queue.Queue{Sidecar: p.From.Sidecar}.SubmitFinished(ctx, p.Job, p.Recording)); err != nil {
		return p, err
	}
	if _, err := builder.Wait(ctx, in.Cache()); err != nil {
		return p, err
	}
	if req.Goal != plan.TrainPortable {
		req.Goal = plan.NoRecording
	}
	if in, err = vmshim.Inspect(req); err != nil {
		return p, err
	}
	if p = plan.Decide(in.Facts); p.Outcome != plan.Hit {
		return p, fmt.Errorf("no archive was built: %w", p.Reason)
	}
	// The builder may have had no room for the copies, and an image's launches cannot make them.
	return p, errors.Join(in.MakeFiles(p), in.SaveDigests())
}

// planRecording returns a prepared plan that records, once the cache has nothing
// pending: a class list from an earlier launch, a repair, or a new JDK to probe.
func planRecording(ctx context.Context, req vmshim.Request) (*vmshim.Inspection, plan.Plan, error) {
	for attempt := 1; ; attempt++ {
		in, err := vmshim.Open(req)
		if err != nil {
			return nil, plan.Plan{}, err
		}
		p := in.Prepare(plan.Decide(in.Facts))
		in.Unlock()
		if own := in.Facts.Own; attempt == 1 && own != nil && own.Writable && in.AddTasks(p) == nil && (queue.Queue{Sidecar: own.Sidecar}).Due() {
			_, _ = builder.Wait(ctx, in.Cache()) // The failures of others are not ours, and ours will recur.
			continue
		}
		return in, p, Refusal(p)
	}
}

// Refusal returns why a plan's command can have no archive, or nil if it can.
func Refusal(p plan.Plan) error {
	if p.Outcome != plan.Fallback {
		return nil
	}
	return fmt.Errorf("this command can have no archive: %s %s", p.Reason.Why, p.Reason.Fix)
}
