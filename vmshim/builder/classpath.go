package builder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/mounts"
	"classfs/jar"
	"classfs/vmshim/archive"
	"classfs/vmshim/host"
)

// A classPath is the part of a command's class path that a dump is given.
type classPath struct {
	// entries are spelled as the spec's form asks.
	entries []string
	// jars holds all that they lead to before any folder, by absolute paths.
	jars []string
	// unarchivable holds that folder and what follows it, if the manifest of the last entry lists them.
	// No class may be archived from there, as one could appear in the folder and hide it.
	unarchivable []jar.Element
	// partial says that the command's class path goes on after jars.
	partial bool
}

// readClassPath finds how much of the class path can be archived, following
// the Class-Path of manifests, and what that depends on.
func (x *build) readClassPath(ctx context.Context) error {
	var paths []string
	for _, j := range x.spec.Jars {
		if cache.Resolve(j.Path) != j.Real || cache.Inspect(j.Real).Stamp.Size != j.Stamp.Size {
			return errOutdated
		}
		paths = append(paths, j.Real)
	}
	elements, err := jar.SearchPath(paths)
	if err != nil {
		return err
	}
	c := classPath{partial: x.spec.Partial}
	if i := slices.IndexFunc(elements, func(e jar.Element) bool { return e.Kind == jar.Folder || e.Kind == jar.Unreadable }); i >= 0 {
		kept := elements[i].Root
		if elements[i].Kind == jar.Folder && elements[i].Listed && !x.jdk.ChecksUnusedFolders {
			kept++
		} else if elements[i].Listed {
			x.report.Problem = fmt.Sprintf("The archive lacks the classes from %s on, because its manifest lists %s, which is no jar.", paths[kept], elements[i].Path)
		}
		c.unarchivable = slices.DeleteFunc(slices.Clone(elements[i:]), func(e jar.Element) bool { return e.Root >= kept })
		paths, elements, c.partial = paths[:kept], elements[:i], true
	}
	var stored []string
	var size int64
	for _, j := range x.spec.Jars[:len(paths)] {
		if x.spec.Form == archive.AsSpelled {
			c.entries = append(c.entries, j.Spelled)
		} else {
			c.entries = append(c.entries, j.Real)
		}
		stored, size = append(stored, j.Path), size+j.Stamp.Size // Links are kept, so that a reload follows them.
	}
	for _, e := range elements {
		if e.Kind == jar.Jar {
			c.jars = append(c.jars, e.Path)
		}
	}
	x.classPath = c

	var inputs []string
	for _, e := range slices.Concat(elements, c.unarchivable) {
		if e.Kind == jar.Jar || e.Kind == jar.Missing {
			inputs = append(inputs, e.Path)
		}
	}
	if x.inputs, err = x.inputsOf(slices.Concat(inputs, x.modules())); err != nil {
		return err
	}
	// A folder may hold secrets. A whole distribution, such as Spark's, would take several times
	// the room of its archive, and is stored only on request.
	const large = 192 << 20
	if x.version = x.mountedVersion(stored); x.version == nil && len(stored) > 0 && len(c.unarchivable) == 0 && (size < large || x.job.Trained) {
		x.storeIfRoom(ctx, stored, size)
	}
	return nil
}

// mountedVersion returns the version whose class path on a mount is paths, or nil.
func (x *build) mountedVersion(paths []string) *cache.Version {
	view, err := x.cache.ReadView()
	if err != nil {
		return nil
	}
	for _, m := range mounts.Of(x.cache.Path()) {
		versions, _ := view.Versions().All() // A damaged one cannot be served.
		if i := slices.IndexFunc(versions, func(v *cache.Version) bool { return slices.Equal(v.ClassPath(m.Dir), paths) }); i >= 0 {
			return versions[i]
		}
	}
	return nil
}

func (x *build) modules() (paths []string) {
	for _, m := range x.spec.Modules {
		paths = append(paths, m.Real)
	}
	return paths
}

// storeIfRoom adds a class path to the cache, where it can be browsed and mounted.
// The JVM reads the jars where they are, so the archive can do without.
func (x *build) storeIfRoom(ctx context.Context, paths []string, size int64) {
	err := maintenance.RetryAfterGC(ctx, x.cache, 2*size, func() error {
		added, err := x.cache.Add(ctx, cache.AddRequest{Paths: paths, Memory: int64(min(host.FreeMemory()/2, math.MaxInt64))})
		x.version = added.Version
		return err
	})
	if err != nil && ctx.Err() == nil {
		x.log.Warn("the class path was not stored", "for", describe(x.spec), "error", err)
	}
}

// withSources returns the inputs together with the jars of custom loaders,
// whose classes HotSpot would know again by a mere CRC.
func (x *build) withSources(paths []string) ([]cache.Input, error) {
	more, err := x.inputsOf(paths)
	return slices.Concat(x.inputs, more), err
}

// inputsOf describes files as they are now. One that is missing must stay so.
func (x *build) inputsOf(paths []string) ([]cache.Input, error) {
	inputs := make([]cache.Input, len(paths))
	for i, path := range paths {
		in := &inputs[i]
		if in.Source = cache.Inspect(path); in.Stamp == (cache.Stamp{}) {
			continue
		}
		var err error
		if in.Digest, err = x.digests.Digest(path, in.Stamp); err != nil {
			return nil, errors.Join(errOutdated, err)
		}
	}
	return inputs, nil
}
