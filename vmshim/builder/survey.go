package builder

import (
	"context"
	"errors"
	"os"
	"slices"

	"classfs/cache"
	"classfs/cache/annex"
	"classfs/cache/upkeep"
	"classfs/jar"
)

// store adds a class path to the cache, where it can be browsed and mounted.
func (x *build) store(ctx context.Context, paths []string, size int64) error {
	return upkeep.Persist(ctx, x.cache, 2*size, func() error {
		added, err := x.cache.Add(ctx, cache.AddRequest{Paths: paths})
		x.version = added.Version
		return err
	})
}

// surveyFlattened puts a fat jar's members where launches will find them.
func (x *build) surveyFlattened(ctx context.Context) error {
	fat := x.Jars[0]
	if x.memo.Changed([]cache.Input{{Source: fat.Source, Digest: x.Fat}}) != "" {
		return errOutdated
	}
	if s, err := x.cache.Snapshot(); err == nil {
		x.version, _ = s.Versions().ByID(x.Pulled) // else it is added like any other
	}
	if x.version == nil {
		if err := x.store(ctx, []string{fat.Path}, fat.Stamp.Size); err != nil {
			return err
		}
	}
	if !x.version.IsOf(x.Fat) {
		return errOutdated
	}
	x.spelled = x.version.ClassPath(x.Root)
	x.jars = x.spelled
	if x.Root == x.spool.Annex.Path() {
		if err := x.provide(ctx, func(s *cache.Snapshot) []annex.Copy { return annex.CopiesOf(s, x.version) }); err != nil {
			return err
		}
	} else if _, err := os.Stat(x.spelled[0]); err != nil { // unmounted since
		return errOutdated
	}
	return x.track(x.Modules)
}

// surveyInPlace finds how much of the class path can be archived, following
// the Class-Path of manifests, and what that depends on.
func (x *build) surveyInPlace(ctx context.Context) error {
	var paths []string
	var size int64
	for _, j := range x.Jars {
		if !j.Stamp.SameToJVM(cache.Inspect(j.Path).Stamp) {
			return errOutdated
		}
		paths, size = append(paths, j.Path), size+j.Stamp.Size
	}
	elements, err := jar.SearchPath(paths)
	if err != nil {
		return err
	}
	// A class could appear in a folder at any time, and hide an archived one.
	if i := slices.IndexFunc(elements, func(e jar.Element) bool { return e.Kind == jar.Folder || e.Kind == jar.Unreadable }); i >= 0 {
		paths = paths[:elements[i].Root]
	}
	elements, sources, err := cache.Survey(paths)
	if err != nil {
		return err
	}
	for _, j := range x.Jars[:len(paths)] {
		x.spelled = append(x.spelled, j.Spelled)
	}
	for _, e := range elements {
		if e.Kind == jar.Jar {
			x.jars = append(x.jars, e.Path)
		}
	}
	if err := x.track(slices.Concat(sources, x.Modules)); err != nil || len(paths) == 0 {
		return err
	}
	// The JVM reads these jars where they are, so the archive can do without.
	if err := x.store(ctx, paths, size); err != nil && ctx.Err() == nil {
		x.log.Warn("the class path was not stored", "for", describe(x.Job), "error", err)
	}
	return nil
}

func (x *build) track(sources []cache.Source) (err error) {
	x.inputs, err = x.inputsOf(sources)
	return err
}

// withSources returns the inputs together with the jars of custom loaders,
// whose classes HotSpot would know again by a mere CRC.
func (x *build) withSources(paths []string) ([]cache.Input, error) {
	sources := make([]cache.Source, len(paths))
	for i, path := range paths {
		sources[i] = cache.Inspect(path)
	}
	more, err := x.inputsOf(sources)
	return slices.Concat(x.inputs, more), err
}

func (x *build) inputsOf(sources []cache.Source) ([]cache.Input, error) {
	inputs := make([]cache.Input, len(sources))
	for i, source := range sources {
		if inputs[i].Source = source; source.Stamp == (cache.Stamp{}) {
			continue
		}
		var err error
		if inputs[i].Digest, err = x.memo.Digest(source.Path, source.Stamp); err != nil {
			return nil, errors.Join(errOutdated, err)
		}
	}
	return inputs, nil
}

// versioned returns the classes that the archive must not hold because an agent
// would be shown the wrong version of them. See jdk.Fit.
func (x *build) versioned() []string {
	if !x.Unversioned {
		return nil
	}
	paths := slices.Clone(x.jars)
	for _, module := range x.Modules {
		paths = append(paths, module.Path)
	}
	return classesIn(paths, jar.IsVersioned)
}
