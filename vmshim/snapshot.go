package vmshim

import (
	"context"
	"errors"
	"slices"

	"classfs/cache"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
)

// A Setting is what a launch finds before it looks for an archive, which is all
// that package snapshot needs in order to choose a snapshot.
type Setting struct {
	Cache   *cache.Cache
	JDK     *jdk.JDK
	Command *cmdline.Command
	Limits  host.Limits
	// Leave lets collections of the cache run again.
	Leave func()
}

// Enter returns the setting of a launch, and holds off collections.
func Enter(args []string, options Options) (*Setting, error) {
	options.launching, options.noMount = true, true
	p := &planner{Options: options, args: args}
	err := p.openSites()
	if err == nil && p.own.cache == nil {
		err = errors.New("there is no cache")
	}
	if err == nil {
		err = p.findJava()
	}
	if err == nil {
		err = p.readCommand()
	}
	if err != nil {
		p.leave()
		return nil, err
	}
	return &Setting{p.own.cache, p.jdk, p.command, p.limits, p.leave}, nil
}

// ForSnapshot returns a prepared plan for a JVM that is to be snapshotted. It
// records nothing, and reads plain copies, which outlast any mount. Its archive
// is built first if the application has a class list.
func ForSnapshot(ctx context.Context, args []string, options Options) (*Plan, error) {
	options.noMount = true
	if plan, err := Make(args, options); err == nil && plan.Outcome != Hit {
		// Without one the image is only larger.
		_, _ = build(ctx, args, options, func(plan *Plan) error {
			_, err := plan.own.snapshot.ArchiveOfApp(plan.job.App)
			return err
		})
	}
	options.launching = true
	plan, err := Make(args, options)
	if err != nil {
		return nil, err
	}
	defer plan.leave()
	if plan.Outcome == Fallback {
		return plan, nil
	}
	plan.job = nil
	if err := errors.Join(plan.compose(), plan.prepare()); err != nil {
		return nil, err
	}
	return plan, nil
}

// Sources returns the files that the plan was made from, which a JVM opens
// only when it needs them.
func (plan *Plan) Sources() []cache.Source {
	if plan.subject == nil {
		return nil
	}
	sources := slices.Clone(plan.subject.modules)
	for _, j := range plan.subject.jars {
		sources = append(sources, j.Source)
	}
	return sources
}
