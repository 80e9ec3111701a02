package vmshim

import (
	"errors"

	"classfs/cache"
	"classfs/vmshim/builder"
	"classfs/vmshim/jdkhome"
	"classfs/vmshim/plan"
	"classfs/vmshim/queue"
)

// recordLaunch counts a launch, and starts a builder if there is work for one.
// None of that may stop the launch.
func (in *Inspection) recordLaunch(p plan.Plan) {
	log := builder.OpenLog(in.Facts.Env)
	log.Info("launch", "outcome", p.Outcome, "reason", p.Reason.Code.String(), "why", p.Reason.Why, "java", p.Program)
	if in.own == nil || !in.own.facts.Writable {
		return
	}
	counted := in.own.facts.Sidecar.CountFor(p.App(), counterName(p.Outcome, p.Reason.Code))
	err := errors.Join(counted, in.NoteUse(p), in.AddTasks(p))
	if p.Job != nil || in.own.queue().Due() {
		err = errors.Join(err, in.startBuilder())
	}
	if err != nil {
		log.Warn("launch", "error", err)
	}
}

func (in *Inspection) startBuilder() error {
	if in.Facts.Env.Get("CLASSFS_BUILD") == "off" {
		return nil
	}
	return builder.Start(in.own.facts.Path, in.Facts.Env)
}

func counterName(outcome plan.Outcome, code plan.Code) string {
	if outcome == plan.Hit {
		return string(outcome)
	}
	return string(outcome) + "." + code.String()
}

// NoteUse records in the user's cache, which must be writable, what a launch has used and learnt.
func (in *Inspection) NoteUse(p plan.Plan) error {
	dir, q := in.own.facts.Sidecar, in.own.queue()
	errs := []error{in.SaveDigests()}
	if p.App() != "" && (p.Outcome != plan.Hit || p.From != in.Facts.Own) {
		errs = append(errs, dir.NameApp(p.App(), in.appName(p)))
	}
	if p.Outcome == plan.Fallback {
		return errors.Join(errs...)
	}
	key := p.Spec.Key()
	switch uses := dir.Usage(key).Count; {
	case uses == 0 && p.Outcome == plan.Miss && p.Job != nil && !p.Job.Trained:
		errs = append(errs, q.MarkFirstSeen(p.App(), key))
	case uses == 1:
		errs = append(errs, q.MarkReused(p.App(), key))
	}
	if p.Outcome == plan.Hit && p.Job != nil {
		errs = append(errs, dir.MarkChecked(p.Archive))
	}
	return errors.Join(append(errs, dir.NoteUse(key, p.ArgsHash))...)
}

// SaveDigests keeps the digests of the files that were read, for the next launch.
func (in *Inspection) SaveDigests() error {
	if in.digests == nil {
		return nil
	}
	return in.digests.Save()
}

func (in *Inspection) appName(p plan.Plan) string {
	return jdkhome.DisplayName(in.Facts.Env, p.Spec.Name())
}

// AddTasks asks the builder to cure what has kept a launch from the user's cache, if it can.
func (in *Inspection) AddTasks(p plan.Plan) error {
	switch {
	case p.Reason.Code == plan.NewJDK:
		return in.own.queue().AddTask(queue.Probe, in.Facts.JDK.Java)
	case errors.Is(p.Reason, cache.ErrDamaged), errors.Is(p.Reason, cache.ErrFull):
		return in.own.queue().AddTask(queue.Collect, "")
	}
	return nil
}
