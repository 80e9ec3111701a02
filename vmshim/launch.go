package vmshim

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"classfs/cache"
	"classfs/cache/recovered"
	"classfs/cache/report"
	"classfs/cache/sidecar"
	"classfs/vmshim/builder"
	"classfs/vmshim/process"
	"classfs/vmshim/queue"
)

// Launch becomes the JVM. It returns only if not even plain java can be run.
func Launch(args []string, options Options) error {
	process.Anticipate()
	options.launching = true
	plan, err := prepared(args, options)
	if err != nil {
		return err
	}
	if options.Strict && plan.Reason.cacheFault() {
		return plan.Reason
	}
	_ = recovered.Call(func() error { // none of this is needed for the start
		if plan.account(); plan.batchesCompilers() {
			return process.BatchCompilers()
		}
		return nil
	})
	if options.Verbose {
		fmt.Fprintln(os.Stderr, "classfs:", report.Printable(string(plan.Outcome)+": "+plan.why()))
	}
	err = process.Exec(plan.Java, plan.ownArgs())
	if plan.Outcome != Fallback { // our arguments may have been too long
		err = process.Exec(plan.Java, args)
	}
	return err
}

// prepared returns a plan whose files are in place, falling back as far as it must.
func prepared(args []string, options Options) (plan *Plan, err error) {
	defer func() {
		// Not even a bug of ours may keep an application from starting.
		if bug := recover(); bug != nil {
			p := &planner{args: args}
			if err = p.findJava(); err == nil {
				plan = p.fallback(fmt.Errorf("a bug in classfs: %v", bug))
			}
		}
	}()
	if plan, err = Make(args, options); err != nil || plan.Outcome == Fallback {
		return plan, err
	}
	err = plan.prepare()
	switch {
	case err == nil:
		return plan, nil
	case plan.Outcome == Hit && plan.job != nil && !plan.training && plan.filesReady:
		plan.job = nil // a full disk is no reason to give up an archive
		return plan, plan.compose()
	}
	return plan.fallback(err), nil
}

// recordingSize is that of a list of some 25,000 classes.
const recordingSize = 4 << 20

func (plan *Plan) prepare() error {
	if err := plan.prepareFiles(); err != nil {
		return err
	}
	plan.filesReady = true
	if plan.job == nil {
		return nil
	}
	if err := plan.own.checkRoom(recordingSize); err != nil {
		return err
	}
	if plan.jdk.NoisyClassList && !plan.own.canLog() {
		return fmt.Errorf("%w: its disk is nearly so, or ulimit -f is low", cache.ErrFull)
	}
	// A JVM that cannot make the file says so on stdout, or does not start.
	err := plan.own.queue().Create(plan.recording)
	if err == nil && plan.subject.fat != nil {
		err = plan.own.queue().Create(queue.OwnPath(plan.recording))
	}
	if err != nil || plan.training {
		return err
	}
	return plan.own.queue().Submit(plan.job)
}

// prepareFiles sees that all that the JVM is given is there and whole.
func (plan *Plan) prepareFiles() error {
	s := plan.from
	if len(plan.copies) > 0 {
		if err := sidecar.Provide(s.cache, plan.digests, plan.copies); err != nil {
			return err
		}
	}
	var files []string
	if plan.rom.Path != "" {
		files = append(files, s.sidecar.Path(plan.rom.Path))
	}
	if plan.archive != nil {
		files = append(files, plan.archivePath())
	}
	err := pageIn(files)
	if errors.Is(err, syscall.EIO) {
		return fmt.Errorf("%w: %w", cache.ErrDamaged, err)
	}
	return err
}

// account counts the launch and starts a builder if there is work for one.
// None of that may stop the launch.
func (plan *Plan) account() {
	log := builder.OpenLog()
	log.Info("launch", "outcome", plan.Outcome, "reason", plan.Reason.Code, "why", plan.Reason.Why, "java", plan.Java)
	s := plan.own
	if s == nil || !s.writable {
		return
	}
	name := string(plan.Outcome)
	if plan.Outcome != Hit {
		name += "." + plan.Reason.Code
	}
	errs := []error{s.sidecar.Count(name)}
	if plan.digests != nil {
		errs = append(errs, plan.digests.Save())
	}
	if plan.Outcome != Fallback {
		errs = append(errs, plan.noteUse())
	}
	errs = append(errs, plan.askForHelp())
	if os.Getenv("CLASSFS_BUILD") != "off" && plan.leavesWork() {
		errs = append(errs, builder.Start(s.path))
	}
	if err := errors.Join(errs...); err != nil {
		log.Warn("launch", "error", err)
	}
}

// askForHelp leaves an errand for what the builder can cure.
func (plan *Plan) askForHelp() error {
	switch {
	case plan.Reason.Code == unprobed:
		return plan.own.queue().Ask(queue.Probe, plan.java)
	case errors.Is(plan.Reason, cache.ErrDamaged), errors.Is(plan.Reason, cache.ErrFull):
		return plan.own.queue().Ask(queue.Collect, "")
	}
	return nil
}

// leavesWork reports whether a builder would have something to do. What a hit
// records seldom comes to anything, and can wait for a later launch.
func (plan *Plan) leavesWork() bool {
	if plan.Outcome == Miss && plan.job != nil {
		return true
	}
	return plan.own.queue().Due()
}

func (plan *Plan) noteUse() error {
	s, slot := plan.own, plan.subject.slot(plan.from)
	var errs []error
	switch uses, _ := s.sidecar.Uses(slot); {
	case uses == 0 && plan.Outcome == Miss && plan.job != nil && !plan.training:
		errs = append(errs, s.queue().MarkFirstSeen(plan.job.App, slot))
	case uses == 1 && plan.Outcome == Hit:
		errs = append(errs, s.queue().MarkReused(plan.archive.App, slot))
	case uses == 1 && plan.job != nil:
		errs = append(errs, s.queue().MarkReused(plan.job.App, slot))
	}
	return errors.Join(append(errs, s.sidecar.NoteUse(slot, plan.trait()))...)
}
