package vmshim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/builder"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
	"classfs/vmshim/running"
)

// Train has run start the application once, to record its classes, and builds
// its archive. It returns the plan that a launch then gets.
func Train(ctx context.Context, args []string, options Options, run func(*exec.Cmd) error) (*Plan, error) {
	options.profiling = true
	plan, err := build(ctx, args, options, func(plan *Plan) error {
		cmd := exec.Command(plan.Java, append(plan.machineOptions(), plan.Args...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return run(cmd)
	})
	// An AOT cache is of no use after a redeploy, unless that replaces the whole image anyway.
	if inImage := options.Machine != (host.Machine{}); err == nil && plan.archive.Flag == jdk.AOTCacheFlag && !inImage {
		options.profiling, options.portable = false, true
		_, err = Prepare(ctx, args, options)
	}
	return plan, err
}

// machineOptions returns the options that make a JVM here size itself as it would on the machine that it is trained for.
func (plan *Plan) machineOptions() (options []string) {
	if plan.Machine.CPUs > 0 {
		options = append(options, "-XX:ActiveProcessorCount="+strconv.Itoa(plan.Machine.CPUs))
	}
	if plan.Machine.Memory > 0 {
		options = append(options, plan.subject.fit.HeapOptions()...)
	}
	return options
}

// wantsProfile reports whether a fat jar's run trains an AOT cache. Others
// never do: custom class loaders are common there, and such a run cannot list their
// classes for a later rebuild.
func (sub *subject) wantsProfile() bool {
	const room = 256 << 20 // for the profile of some 30,000 classes
	return sub.profiling && sub.own != nil && sub.jdk.Profiles() && sub.fit.Linkable &&
		!sub.userTunesCompilers() && sub.own.checkRoom(room) == nil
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
	defer queue.Discard(plan.recording)
	if err := record(plan); err != nil {
		return nil, err
	}
	if err := errors.Join(plan.digests.Save(), plan.noteUse(), plan.own.queue().Hand(ctx, plan.job, plan.recording)); err != nil {
		return nil, err
	}
	if _, err := builder.Wait(ctx, plan.own.cache); err != nil {
		return nil, err
	}
	if plan, err = Make(args, options); err != nil {
		return nil, err
	}
	if plan.Outcome != Hit {
		return nil, fmt.Errorf("no archive was built: %w", plan.Reason)
	}
	if len(plan.copies) > 0 { // the builder had no room for them, and an image's launches cannot make them
		err = errors.Join(sidecar.Provide(plan.from.cache, plan.digests, plan.copies), plan.digests.Save())
	}
	return plan, err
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
		if s := plan.own; attempt == 1 && s != nil && s.writable && plan.askForHelp() == nil && s.queue().Due() {
			_, _ = builder.Wait(ctx, s.cache) // others' failures are not ours, and ours will recur
			continue
		}
		if plan.Outcome == Fallback {
			return nil, plan.refusal()
		}
		return plan, nil
	}
}

// Dump builds the archive for the command that started a running JVM, from the
// classes that it has loaded. To plan as that launch would, this process takes
// on its working folder and environment, and so its cache, unless only ours names one.
func Dump(ctx context.Context, jvm *running.Target, options Options) (*Plan, error) {
	list, err := jvm.Classes(ctx)
	if err != nil {
		return nil, err
	}
	if own := os.Getenv("CLASSFS_CACHE"); own != "" && !slices.ContainsFunc(jvm.Env, hasPrefix("CLASSFS_CACHE=")) {
		path, _ := cache.Locate(own)
		options.Cache = cache.Absolute(path)
	}
	os.Clearenv()
	errs := []error{os.Chdir(jvm.Dir)}
	for _, entry := range append(jvm.Env, "CLASSFS_VM="+jvm.Home) {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			errs = append(errs, os.Setenv(name, value))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if options.Cache, err = cache.Locate(options.Cache); err != nil {
		return nil, err
	}
	return build(ctx, withoutAdded(jvm.Args), options, func(plan *Plan) error {
		return os.WriteFile(plan.recording, list, 0)
	})
}
