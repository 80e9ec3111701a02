package builder

import (
	"context"
	"errors"
	"math"
	"slices"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/jar"
	"classfs/vmshim/host"
)

// storeIfRoom adds a class path to the cache, where it can be browsed and mounted.
// The JVM reads the jars where they are, so the archive can do without.
func (x *build) storeIfRoom(ctx context.Context, paths []string, size int64) {
	err := maintenance.RetryAfterGC(ctx, x.cache, 2*size, func() error {
		added, err := x.cache.Add(ctx, cache.AddRequest{Paths: paths, Memory: int64(min(host.Room()/2, math.MaxInt64))})
		x.version = added.Version
		return err
	})
	if err != nil && ctx.Err() == nil {
		x.log.Warn("the class path was not stored", "for", describe(x.Job), "error", err)
	}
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
		paths, x.Partial = paths[:elements[i].Root], true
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
	x.storeIfRoom(ctx, paths, size)
	return nil
}

func (x *build) track(sources []cache.Source) (err error) {
	x.inputs, err = x.inputsOf(sources)
	return err
}

// withSources returns the inputs together with the jars of custom loaders,
// whose classes HotSpot would know again by a mere CRC.
func (x *build) withSources(paths []string) ([]cache.Input, error) {
	more, err := x.inputsOf(inspect(paths))
	return slices.Concat(x.inputs, more), err
}

func inspect(paths []string) []cache.Source {
	sources := make([]cache.Source, len(paths))
	for i, path := range paths {
		sources[i] = cache.Inspect(path)
	}
	return sources
}

func (x *build) inputsOf(sources []cache.Source) ([]cache.Input, error) {
	inputs := make([]cache.Input, len(sources))
	for i, source := range sources {
		if inputs[i].Source = source; source.Stamp == (cache.Stamp{}) {
			continue
		}
		var err error
		if inputs[i].Digest, err = x.digests.Digest(source.Path, source.Stamp); err != nil {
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
