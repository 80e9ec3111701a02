package pull

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/registry"
	"classfs/vmshim"
	"classfs/vmshim/archive"
	"classfs/vmshim/classlist"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/jdk"
	"classfs/vmshim/plan"
	"classfs/vmshim/train"
)

// rebuildForArgs sees that the user's command hits.
func (r *receiver) rebuildForArgs(ctx context.Context) error {
	if len(r.remote.Archives) == 0 {
		return fmt.Errorf("%s holds no class list: run classfs train before classfs push", r.request.From)
	}
	spec := r.plan.Spec
	similarity := func(remote registry.RemoteArchive) (n int) {
		for _, same := range []bool{
			remote.Recipe.Main == spec.Main, remote.Recipe.IsFat() == spec.IsFat(),
			remote.Recipe.Feature == spec.Feature, remote.Recipe.JDK == spec.JDK,
		} {
			if n <<= 1; same {
				n++
			}
		}
		return n
	}
	return r.rebuild(ctx, r.request.Launch, slices.MaxFunc(r.newestFirst(), func(a, b registry.RemoteArchive) int { return similarity(a) - similarity(b) }))
}

// newestFirst puts the remote archives of this JDK before others, whose lists are less apt.
func (r *receiver) newestFirst() []registry.RemoteArchive {
	var own, others []registry.RemoteArchive
	for _, remote := range slices.Backward(r.remote.Archives) {
		if r.jdk != nil && remote.Recipe.Feature == r.jdk.Feature {
			own = append(own, remote)
		} else {
			others = append(others, remote)
		}
	}
	return append(own, others...)
}

// rebuildAsTrained sees that the commands of the remote archives hit, as far as their
// jars are to be had. Of the others it keeps the class lists.
func (r *receiver) rebuildAsTrained(ctx context.Context, kept []registry.RemoteArchive) error {
	for _, remote := range r.newestFirst() {
		launch := r.request.Launch
		if !r.isPulled(launch.Env, remote.Recipe.ClassPath) && remote.Recipe.Dir != "" {
			launch.Env.Dir = cache.Resolve(cache.Absolute(remote.Recipe.Dir))
		}
		var err error
		if launch.Args, err = r.commandOf(remote.Recipe, launch.Env); err == nil {
			err = r.rebuild(ctx, launch, remote)
		} else if slices.ContainsFunc(kept, func(k registry.RemoteArchive) bool { return k.SpecKey == remote.SpecKey }) {
			continue
		}
		if ctx.Err() != nil || errors.Is(err, cache.ErrFull) {
			return err
		}
		if err != nil {
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("no archive yet for %s: %v", remote.Recipe.Main, err))
			if err := r.keepList(ctx, remote); err != nil {
				return err
			}
		}
	}
	return nil
}

// commandOf returns the arguments that an archive was built for.
func (r *receiver) commandOf(recipe cache.Recipe, env cmdline.Environment) ([]string, error) {
	if r.jdk == nil {
		return nil, errors.New("there is no HotSpot JDK here to build one")
	}
	for _, option := range recipe.Options {
		if agent, ok := strings.CutPrefix(option, "-javaagent:"); ok {
			if _, err := os.Stat(env.Path(agent)); err != nil {
				return nil, fmt.Errorf("its agent is not at %s; give java's arguments after --", agent)
			}
		}
	}
	if recipe.IsFat() {
		return slices.Concat(recipe.Options, []string{"-jar", r.files[0]}), nil
	}
	if !r.isPulled(env, recipe.ClassPath) {
		return nil, fmt.Errorf("its jars are not at %s; give java's arguments after --", recipe.ClassPath[0])
	}
	if jdk.HasAnyPrefix(recipe.Main, "-", "@") {
		return nil, errors.New("java would not take that for a class")
	}
	if recipe.Jar {
		return slices.Concat(recipe.Options, []string{"-jar", recipe.ClassPath[0]}), nil
	}
	return slices.Concat(recipe.Options, []string{"-cp", strings.Join(recipe.ClassPath, ":"), recipe.Main}), nil
}

// isPulled reports whether paths hold nothing but what was pulled: a registry
// must not have other files of this machine stored and served.
func (r *receiver) isPulled(env cmdline.Environment, paths []string) bool {
	digests := r.sidecar.DigestCache("")
	return !slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(env.Path(path))
		return err != nil || !info.Mode().IsRegular() || !slices.ContainsFunc(r.result.Version.Files(), func(m cache.Member) bool {
			if m.Size != info.Size() {
				return false
			}
			digest, err := digests.Digest(env.Path(path), cache.StampOf(info))
			return err == nil && digest == m.Digest
		})
	})
}

// rebuild makes the archive for a command from a remote archive's class list, unless it has one.
func (r *receiver) rebuild(ctx context.Context, launch vmshim.Request, remote registry.RemoteArchive) error {
	if in, err := vmshim.Inspect(launch); err != nil || plan.Decide(in.Facts).Outcome == plan.Hit {
		return err
	}
	list, err := r.listFor(ctx, remote)
	if err != nil {
		return err
	}
	p, err := train.Build(ctx, launch, func(p plan.Plan) error {
		list.Move(remote.Recipe.Home, p.Spec.JarDir())
		return os.WriteFile(p.Recording, list.Bytes(), 0)
	})
	if err != nil {
		return err
	}
	r.result.Rebuilt++
	return r.provide(ctx, p.Archive.SpecKey)
}

// listFor returns a remote archive's class list, less what the JDK here would misread.
func (r *receiver) listFor(ctx context.Context, remote registry.RemoteArchive) (*classlist.List, error) {
	content, err := r.remote.List(ctx, remote)
	list := classlist.Parse(content)
	if r.jdk != nil && r.jdk.Feature != remote.Recipe.Feature {
		list.ForAnotherRelease(r.jdk.ArchivesLambdas)
	}
	return list, err
}

// keepList stores a class list for classfs prepare or the first launch to build
// from, unless the application has an archive with one.
func (r *receiver) keepList(ctx context.Context, remote registry.RemoteArchive) error {
	a := &cache.Archive{
		App: remote.App, Version: r.result.Version.ID, File: "none", Flag: remote.Flag, Classes: remote.Classes, Recipe: remote.Recipe,
		About: "A class list that was pulled, and has no archive here yet.\n",
	}
	if r.jdk != nil {
		a.App, a.Recipe.Feature = archive.AppKey(r.jdk.Feature, remote.Recipe.IsFat(), remote.Recipe.Main), r.jdk.Feature
	}
	a.SpecKey = "list-" + a.App
	s, err := r.request.Into.ReadView()
	if err != nil {
		return err
	}
	if last, err := s.ArchiveOfApp(a.App); err == nil && last.Version == a.Version {
		return nil
	}
	list, err := r.listFor(ctx, remote)
	if err != nil {
		return err
	}
	return r.remote.StoreList(ctx, a, list.Bytes())
}
