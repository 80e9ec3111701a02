package vmshim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/registry"
	"classfs/vmshim/classlist"
	"classfs/vmshim/cmdline"
)

// rebuildForArgs sees that the user's command hits.
func (r *receiver) rebuildForArgs(ctx context.Context) error {
	if len(r.Offers) == 0 {
		return fmt.Errorf("%s holds no class list: run classfs train before classfs push", r.From)
	}
	sub := r.plan.subject
	likeness := func(o registry.Offer) (n int) {
		for _, same := range []bool{
			o.Recipe.Main == sub.mainClass(), (o.Recipe.Root != "") == (sub.fat != nil),
			o.Recipe.Feature == sub.jdk.Feature, o.Recipe.JDK == sub.jdk.Build,
		} {
			if n <<= 1; same {
				n++
			}
		}
		return n
	}
	return r.rebuild(ctx, r.Args, slices.MaxFunc(r.newestFirst(), func(a, b registry.Offer) int { return likeness(a) - likeness(b) }))
}

// newestFirst puts the offers of this JDK before others, whose lists are less apt.
func (r *receiver) newestFirst() []registry.Offer {
	var own, others []registry.Offer
	for _, o := range slices.Backward(r.Offers) {
		if r.jdk != nil && o.Recipe.Feature == r.jdk.Feature {
			own = append(own, o)
		} else {
			others = append(others, o)
		}
	}
	return append(own, others...)
}

// rebuildAsTrained sees that the commands of the offers hit, as far as their
// jars are to be had. Of the others it keeps the class lists.
func (r *receiver) rebuildAsTrained(ctx context.Context, kept []registry.Offer) error {
	for _, o := range r.newestFirst() {
		args, err := r.commandOf(o.Recipe)
		if err == nil {
			err = r.rebuild(ctx, args, o)
		} else if slices.ContainsFunc(kept, func(k registry.Offer) bool { return k.SpecKey == o.SpecKey }) {
			continue
		}
		if ctx.Err() != nil || errors.Is(err, cache.ErrFull) {
			return err
		}
		if err != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("no archive yet for %s: %v", o.Recipe.Main, err))
			if err := r.keepList(ctx, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// commandOf returns the arguments that an archive was built for. It may change
// the working folder to the one that they need.
func (r *receiver) commandOf(recipe cache.Recipe) ([]string, error) {
	if r.jdk == nil {
		return nil, errors.New("there is no HotSpot JDK here to build one")
	}
	for _, option := range recipe.Options {
		if agent, ok := strings.CutPrefix(option, "-javaagent:"); ok {
			if _, ok := regularFile(agent); !ok {
				return nil, fmt.Errorf("its agent is not at %s; give java's arguments after --", agent)
			}
		}
	}
	if recipe.Root != "" {
		return slices.Concat(recipe.Options, []string{"-jar", r.files[0]}), nil
	}
	if !r.isPulled(recipe.ClassPath) && (os.Chdir(recipe.Dir) != nil || !r.isPulled(recipe.ClassPath)) {
		return nil, fmt.Errorf("its jars are not at %s; give java's arguments after --", recipe.ClassPath[0])
	}
	if cmdline.HasAnyPrefix(recipe.Main, "-", "@") {
		return nil, errors.New("java would not take that for a class")
	}
	if recipe.Jar {
		return slices.Concat(recipe.Options, []string{"-jar", recipe.ClassPath[0]}), nil
	}
	return slices.Concat(recipe.Options, []string{"-cp", strings.Join(recipe.ClassPath, ":"), recipe.Main}), nil
}

// isPulled reports whether paths hold nothing but what was pulled: a registry
// must not have other files of this machine stored and served.
func (r *receiver) isPulled(paths []string) bool {
	digests := r.sidecar.DigestCache("")
	return !slices.ContainsFunc(paths, func(path string) bool {
		source, ok := regularFile(path)
		return !ok || !slices.ContainsFunc(r.Version.Files(), func(m cache.Member) bool {
			if m.Size != source.Stamp.Size {
				return false
			}
			digest, err := digests.Digest(path, source.Stamp)
			return err == nil && digest == m.Digest
		})
	})
}

// rebuild makes the archive for a command from an offer's class list, unless it has one.
func (r *receiver) rebuild(ctx context.Context, args []string, o registry.Offer) error {
	if plan, err := Make(args, r.Options); err != nil || plan.Outcome == Hit {
		return err
	}
	list, err := r.listFor(ctx, o)
	if err != nil {
		return err
	}
	plan, err := build(ctx, args, r.Options, func(plan *Plan) error {
		list.Move(o.Recipe.Home, plan.subject.home())
		return os.WriteFile(plan.recording, list.Bytes(), 0)
	})
	if err != nil {
		return err
	}
	r.Rebuilt++
	return r.provide(ctx, plan.archive.SpecKey)
}

// listFor returns an offer's class list, less what the JDK here would misread.
func (r *receiver) listFor(ctx context.Context, o registry.Offer) (*classlist.List, error) {
	content, err := r.List(ctx, o)
	list := classlist.Parse(content)
	if r.jdk != nil && r.jdk.Feature != o.Recipe.Feature {
		list.ForAnotherRelease(!r.jdk.NoisyClassList)
	}
	return list, err
}

// keepList stores a class list for classfs prepare or the first launch to build
// from, unless the application has an archive with one.
func (r *receiver) keepList(ctx context.Context, o registry.Offer) error {
	a := &cache.Archive{
		App: o.App, Version: r.Version.ID, File: "none", Flag: o.Flag, Classes: o.Classes, Recipe: o.Recipe,
		About: "A class list that was pulled, and has no archive here yet.\n",
	}
	if r.jdk != nil {
		a.App, a.Recipe.Feature = appKey(r.jdk.Feature, o.Recipe.Root != "", o.Recipe.Main), r.jdk.Feature
	}
	a.SpecKey = "list-" + a.App
	s, err := r.Into.ReadView()
	if err != nil {
		return err
	}
	if last, err := s.ArchiveOfApp(a.App); err == nil && last.Version == a.Version {
		return nil
	}
	list, err := r.listFor(ctx, o)
	if err != nil {
		return err
	}
	return r.StoreList(ctx, a, list.Bytes())
}
