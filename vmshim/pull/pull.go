// Package pull fetches a classpath from a registry, and sees that its first start is a hit.
package pull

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
	"classfs/vmshim"
	"classfs/vmshim/archive"
	"classfs/vmshim/builder"
	"classfs/vmshim/jdk"
	"classfs/vmshim/plan"
	"classfs/vmshim/train"
)

// A Request asks for a classpath from a registry, ready to start warm.
type Request struct {
	From *registry.Remote
	Into *cache.Cache
	// Name is the classpath's, if not the one that it was pushed with.
	Name string
	// Launch is the command that must hit. If it has no arguments, those are the
	// commands that the archives were built for.
	Launch vmshim.Request
}

// Result is the outcome of [Run].
type Result struct {
	Version *cache.Version
	// Kept counts the archives that fit as they were, and Rebuilt those that
	// were made here from their class lists.
	Kept, Rebuilt int
	// Notes say why others are neither.
	Notes []string
}

// A receiver is this machine, as a pull finds it.
type receiver struct {
	request Request
	result  Result
	remote  *registry.Pull
	sidecar sidecar.Dir
	plan    plan.Plan // It is for the request's command, and zero if there is no java.
	jdk     *jdk.JDK  // It is nil unless that java takes archives.
	files   []string  // They are the files of the pulled version.
}

// Run stores a classpath and those of its archives that fit this machine, and
// builds others from their class lists. It never runs the application.
func Run(ctx context.Context, req Request) (_ Result, err error) {
	req.Launch.Cache, req.Launch.Goal = req.Into.Path(), plan.NoRecording
	r := &receiver{request: req, sidecar: sidecar.Of(req.Into.Path())}
	if err := cmp.Or(vmshim.CheckTrust(req.Into.Path()), r.inspect()); err != nil {
		return Result{}, err
	}
	if r.remote, err = req.From.Begin(ctx, req.Into); err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, r.remote.Close()) }()
	r.remote.Name = cmp.Or(req.Name, r.remote.Name)
	for _, remote := range r.remote.Archives {
		if err := checkRemoteArchive(remote); err != nil {
			return Result{}, cache.WithPath(req.From.String(), err)
		}
	}

	keep := slices.DeleteFunc(slices.Clone(r.remote.Archives), func(remote registry.RemoteArchive) bool { return !r.fits(remote) })
	if r.result.Version, r.files, err = r.remote.Store(ctx, keep, r.localJars()); err != nil {
		return Result{}, err
	}
	r.result.Kept = len(keep)
	for _, remote := range keep {
		if err := r.provide(ctx, remote.SpecKey); err != nil {
			return r.result, err
		}
	}
	if r.hasCommand() {
		err = r.rebuildForArgs(ctx)
	} else {
		err = r.rebuildAsTrained(ctx, keep)
	}
	return r.result, cmp.Or(err, maintenance.CollectIfOverLimit(ctx, req.Into))
}

// inspect finds the JDK, and the plan for the request's command.
func (r *receiver) inspect() error {
	in, err := vmshim.Inspect(r.request.Launch)
	if err == nil {
		r.plan, r.jdk = plan.Decide(in.Facts), in.Facts.JDK
	}
	switch {
	case !r.hasCommand() && (err == nil || errors.Is(err, vmshim.ErrNoJava)):
		return nil
	case err != nil || r.plan.Outcome == plan.Fallback:
		return cmp.Or(err, train.Refusal(r.plan))
	case len(r.plan.Spec.Jars) == 0:
		return errors.New("this command's class path does not begin with a jar")
	}
	return nil
}

func (r *receiver) hasCommand() bool { return len(r.request.Launch.Args) != 0 }

// checkRemoteArchive refuses what would put a stranger's words on java's command line.
func checkRemoteArchive(remote registry.RemoteArchive) error {
	if remote.Flag != jdk.ArchiveFlag && remote.Flag != jdk.AOTCacheFlag {
		return fmt.Errorf("%q is no option that names an archive", remote.Flag)
	}
	for _, option := range remote.Recipe.Options {
		if option == "" || jdk.Redact(option) != option {
			return fmt.Errorf("%q is no option that shapes an archive", option)
		}
	}
	return nil
}

// fits reports whether a launch here could be given the archive as it is. Without a java or
// the jars it is kept, since a container or a later deploy may use it.
func (r *receiver) fits(remote registry.RemoteArchive) bool {
	switch recipe := remote.Recipe; {
	case !remote.HasImage(), r.plan.Program != "" && (r.jdk == nil || r.jdk.Build != recipe.JDK):
		return false
	case recipe.IsFat():
		return recipe.Jar && recipe.Root == r.sidecar.Path()
	case r.hasCommand() && !r.takes(remote.SpecKey):
		return false
	case !r.hasCommand() && remote.IgnoresMtime && r.awaitsJars(remote):
		return true
	}
	return r.sidecar.DigestCache("").Changed(remote.Inputs) == ""
}

// takes reports whether an archive with a spec key would do for the request's command.
func (r *receiver) takes(key string) bool {
	return key == r.plan.Spec.Key() || r.jdk.ComparesFiles && (key == r.plan.Spec.WithForm(archive.Canonical).Key() || key == r.plan.Spec.WithForm(archive.AsSpelled).Key())
}

// awaitsJars reports whether the jars that a remote archive's command names have yet to
// be deployed: they are missing, or those of another release.
func (r *receiver) awaitsJars(remote registry.RemoteArchive) bool {
	jars := slices.DeleteFunc(slices.Clone(remote.Inputs), func(in cache.Input) bool {
		return !slices.ContainsFunc(remote.Recipe.ClassPath, func(entry string) bool { return filepath.Base(entry) == filepath.Base(in.Path) })
	})
	return r.sidecar.DigestCache("").Changed(jars) != ""
}

// localJars returns those that the command names, which need not be fetched.
func (r *receiver) localJars() (paths []string) {
	if r.hasCommand() {
		for _, j := range r.plan.Spec.Jars {
			paths = append(paths, j.Path)
		}
	}
	return paths
}

// provide makes the plain copies for an archive, since a launch that uses this cache as its base cannot write.
func (r *receiver) provide(ctx context.Context, key string) error {
	return maintenance.RetryAfterGC(ctx, r.request.Into, 0, func() error {
		s, err := r.request.Into.ReadView()
		if err != nil {
			return err
		}
		a, err := s.ArchiveForSpec(key)
		if err != nil {
			return err
		}
		digests := r.sidecar.DigestCache(a.Name)
		if a.Recipe.IsFat() && len(r.result.Version.Origins) > 0 {
			err = builder.ProvideIndex(r.request.Into, digests, a, r.files[0], r.result.Version.Origins[0].Digest)
		}
		if err == nil && vmshim.LiveMount(r.request.Into.Path()) == "" {
			err = sidecar.EnsureCopies(r.request.Into, digests, []sidecar.Copy{sidecar.CopyOf(s, a.Path(), a.Image)})
		}
		return errors.Join(err, digests.Save())
	})
}
