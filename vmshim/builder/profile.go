package builder

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"classfs/cache"
	"classfs/vmshim/classlist"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
)

// An AOT cache is dropped if runs load more than one in profileSlack classes beyond those that it holds.
const profileSlack = 4

// tryProfile returns the AOT cache from a training run's profile, or nil if there is to be none.
// It holds the launcher's classes as those of the class path, and so fits only this jar.
func (x *build) tryProfile(ctx context.Context) (*image, error) {
	if x.job.Profile == "" {
		return nil, nil
	}
	image, err := x.whileUnchanged([]cache.Input{x.fatInput()}, func() (*image, error) { return x.assemble(ctx) })
	switch {
	case isInterruption(ctx, err):
		return nil, cmp.Or(err, ctx.Err())
	case err != nil:
		x.log.Warn("no AOT cache", "for", describe(x.spec), "error", err)
		return nil, nil
	}
	x.classPath.jars = []string{x.spec.Jars[0].Real}
	return image, nil
}

// assemble also gives the run's class list the constants that the run resolved,
// which an archive needs if the AOT cache will not do.
func (x *build) assemble(ctx context.Context) (*image, error) {
	out := &image{
		path: filepath.Join(x.scratch, "classes.aot"), flag: jdk.AOTCacheFlag,
		options: x.spec.DumpOptions(), classPath: []string{x.spec.Jars[0].Spelled},
	}
	jvm, classPath := x.jvmWith(out.classPath)
	if _, err := jvm.run(ctx, slices.Concat(jdk.AssembleOptions(x.job.Profile, out.path), out.options, classPath)); err != nil {
		return nil, err
	}

	// Linked classes are all loaded at the start, so any JVM that maps them lists them.
	listFile := filepath.Join(x.scratch, "classlist")
	record, err := x.jdk.Record(listFile)
	if err != nil {
		return nil, err
	}
	options := slices.Concat(jdk.WithSerialGC(x.spec.LoadOptions()), x.jdk.ReplayTestOptions(), []string{record})
	if err := jvm.load(ctx, options, out.path, classPath); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(listFile)
	if err != nil {
		return nil, err
	}
	list, loggedFiles := classlist.Parse(content), x.recorded.LoggedFiles()
	list.Merge(x.recorded)
	x.recorded = list

	switch {
	case !x.linkable:
		return nil, errors.New("its classes must not be linked")
	case slices.ContainsFunc(fatjar.LoaderClasses, list.Has):
		return nil, errors.New("it would load Spring Boot's class loader before that has its index")
	case slices.ContainsFunc(loggedFiles, x.isBeyondFatJar):
		return nil, errors.New("it would hold classes from beyond the fat jar, whose files can change")
	case x.earlier.Missing(list) > list.Len()/profileSlack:
		return nil, errors.New("earlier runs loaded far more classes")
	}
	return out, nil
}
