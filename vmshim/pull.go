package vmshim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/registry"
	"classfs/cache/sidecar"
	"classfs/vmshim/builder"
	"classfs/vmshim/jdk"
)

// A PullRequest asks for a classpath from a registry, ready to start warm.
type PullRequest struct {
	From *registry.Remote
	Into *cache.Cache
	// Name is the classpath's, if not the one that it was pushed with.
	Name string
	// Args are java's in the command that must hit. Without them it is those
	// that the archives were built for.
	Args    []string
	Options Options
}

// Pulled is the outcome of [Pull].
type Pulled struct {
	Version *cache.Version
	// Kept counts the archives that fit as they were, and Rebuilt those that
	// were made here from their class lists.
	Kept, Rebuilt int
	// Notes say why others are neither.
	Notes []string
}

// A receiver is this machine, as a pull finds it.
type receiver struct {
	PullRequest
	Pulled
	*registry.Pull
	sidecar sidecar.Dir
	plan    *Plan    // for Args; nil if there is no java
	jdk     *jdk.JDK // nil if that is none that takes archives
	files   []string // of the version
}

// Pull stores a classpath and those of its archives that fit this machine, and
// builds others from their class lists. It never runs the application.
func Pull(ctx context.Context, req PullRequest) (pulled Pulled, err error) {
	r := &receiver{PullRequest: req, sidecar: sidecar.Of(req.Into.Path())}
	r.Options.Cache = req.Into.Path()
	if err := checkTrust(req.Into.Path()); err != nil {
		return Pulled{}, err
	}
	switch r.plan, err = Make(r.Args, r.Options); {
	case err != nil && (len(r.Args) > 0 || !errors.Is(err, ErrNoJava)):
		return Pulled{}, err
	case len(r.Args) > 0 && r.plan.Outcome == Fallback:
		return Pulled{}, r.plan.refusal()
	case len(r.Args) > 0 && len(r.plan.subject.jars) == 0:
		return Pulled{}, errors.New("this command's class path does not begin with a jar")
	case err == nil:
		r.jdk = r.plan.jdk
	}
	if r.Pull, err = req.From.Begin(ctx, req.Into); err != nil {
		return Pulled{}, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	r.Pull.Name = cmp.Or(req.Name, r.Pull.Name)
	for _, o := range r.Offers {
		if err := checkOffer(o); err != nil {
			return Pulled{}, cache.WithPath(req.From.String(), err)
		}
	}

	keep := slices.DeleteFunc(slices.Clone(r.Offers), func(o registry.Offer) bool { return !r.fits(o) })
	if r.Version, r.files, err = r.Store(ctx, keep, r.localJars()); err != nil {
		return Pulled{}, err
	}
	r.Kept = len(keep)
	for _, o := range keep {
		if err := r.provide(ctx, o.SpecKey); err != nil {
			return r.Pulled, err
		}
	}
	if len(r.Args) > 0 {
		err = r.rebuildForArgs(ctx)
	} else {
		err = r.rebuildAsTrained(ctx, keep)
	}
	return r.Pulled, cmp.Or(err, maintenance.IfOver(ctx, req.Into))
}

func (plan *Plan) refusal() error {
	return fmt.Errorf("this command can have no archive: %s %s", plan.Reason.Why, plan.Reason.Fix)
}

// checkOffer refuses what would put a stranger's words on java's command line.
func checkOffer(o registry.Offer) error {
	if o.Flag != jdk.ArchiveFlag && o.Flag != jdk.AOTCacheFlag {
		return fmt.Errorf("%q is no option that names an archive", o.Flag)
	}
	for _, option := range o.Recipe.Options {
		if option == "" || shaping(option) != option {
			return fmt.Errorf("%q is no option that shapes an archive", option)
		}
	}
	return nil
}

// fits reports whether a launch here could be given the archive as it is. With
// no java, or not its jars in place, that launch may be a container's, or follow a deploy.
func (r *receiver) fits(o registry.Offer) bool {
	switch recipe := o.Recipe; {
	case !o.HasImage(), r.plan != nil && (r.jdk == nil || r.jdk.Build != recipe.JDK):
		return false
	case recipe.Root != "":
		return recipe.Jar && recipe.Root == r.sidecar.Path()
	case len(r.Args) > 0 && !r.plan.takes(o.SpecKey):
		return false
	case len(r.Args) == 0 && o.IgnoresMtime && r.awaitsJars(o):
		return true
	}
	return r.sidecar.DigestCache("").Changed(o.Inputs) == ""
}

// takes reports whether an archive in slot would do for the plan's command.
func (plan *Plan) takes(slot string) bool {
	for _, alias := range plan.subject.aliases() {
		if alias.slot(plan.from) == slot {
			return true
		}
	}
	return false
}

// awaitsJars reports whether the jars that an offer's command names have yet to
// be deployed: they are missing, or those of another release.
func (r *receiver) awaitsJars(o registry.Offer) bool {
	named := map[string]bool{}
	for _, entry := range o.Recipe.ClassPath {
		if !filepath.IsAbs(entry) {
			entry = filepath.Join(o.Recipe.Dir, entry)
		}
		named[filepath.Clean(entry)] = true
	}
	jars := slices.DeleteFunc(slices.Clone(o.Inputs), func(in cache.Input) bool { return !named[filepath.Clean(in.Path)] })
	return r.sidecar.DigestCache("").Changed(jars) != ""
}

// localJars returns those that Args name, which need not be fetched.
func (r *receiver) localJars() (paths []string) {
	if len(r.Args) > 0 {
		for _, j := range r.plan.subject.jars {
			paths = append(paths, j.Path)
		}
	}
	return paths
}

// provide makes the plain copies that a launch would for the archive of a slot,
// since one to which this cache is the base cannot.
func (r *receiver) provide(ctx context.Context, slot string) error {
	return maintenance.RetryAfterGC(ctx, r.Into, 0, func() error {
		s, err := r.Into.ReadView()
		if err != nil {
			return err
		}
		a, err := s.ArchiveForSpec(slot)
		if err != nil {
			return err
		}
		digests := r.sidecar.DigestCache(a.Name)
		if a.Recipe.Root != "" && len(r.Version.Origins) > 0 {
			err = builder.ProvideIndex(r.Into, digests, a, r.files[0], r.Version.Origins[0].Digest)
		}
		if err == nil && liveMount(r.Into.Path()) == "" {
			err = sidecar.Provide(r.Into, digests, []sidecar.Copy{sidecar.CopyOf(s, a.Path(), a.Image)})
		}
		return errors.Join(err, digests.Save())
	})
}
