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

// An AOT cache gives way to an archive without a profile only if that has more
// than one in profileSlack further classes.
const profileSlack = 4

// tryProfile returns the AOT cache of what a training run left, or nil if there is to be none.
func (x *build) tryProfile(ctx context.Context) (*image, error) {
	if x.Profile == "" {
		return nil, nil
	}
	inputs := []cache.Input{{Source: x.Jars[0].Source, Digest: x.Fat}}
	watch := watchPaths(inputs)
	defer watch.close()
	if x.digests.Changed(inputs) != "" {
		return nil, errOutdated
	}
	image, err := x.assemble(ctx)
	switch {
	case watch.moved():
		return nil, errOutdated
	case errors.Is(err, errPostponed) || ctx.Err() != nil:
		return nil, cmp.Or(err, ctx.Err())
	case err != nil:
		x.log.Warn("no AOT cache", "for", describe(x.Job), "error", err)
		return nil, nil
	}
	return image, nil
}

// publishProfiled stores an AOT cache. It holds the launcher's classes as those
// of the class path, and so fits only this jar.
func (x *build) publishProfiled(ctx context.Context, image *image) error {
	x.jars = []string{x.Jars[0].Path}
	return x.publish(ctx, append(x.inputs, cache.Input{Source: x.Jars[0].Source, Digest: x.Fat}), image, x.recorded)
}

// assemble also gives the run's class list the constants that the run resolved,
// which an archive needs if the AOT cache will not do.
func (x *build) assemble(ctx context.Context) (*image, error) {
	out := &image{path: filepath.Join(x.dir, "classes.aot"), flag: jdk.AOTCacheFlag, options: x.Dump, classPath: []string{x.Jars[0].Spelled}}
	jvm, classPath := x.jvmWith(out.classPath)
	create := []string{
		"-XX:AOTMode=create", "-XX:AOTConfiguration=" + x.Profile, out.flag + out.path,
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTAdapterCaching", // machine code would tie it to this CPU
	}
	if _, err := jvm.run(ctx, slices.Concat(create, x.Dump, classPath)); err != nil {
		return nil, err
	}

	// Linked classes are all loaded at the start, so any JVM that maps them lists them.
	listFile := filepath.Join(x.dir, "classlist")
	if err := jvm.load(ctx, jdk.Tightest(x.Load), out.path, slices.Concat([]string{"-XX:DumpLoadedClassList=" + listFile}, classPath, []string{"-version"})); err != nil {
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
	case !x.Linkable:
		return nil, errors.New("its classes must not be linked")
	case slices.ContainsFunc(fatjar.LoaderClasses, list.Has):
		return nil, errors.New("it would load Spring Boot's class loader before that has its index")
	case slices.ContainsFunc(loggedFiles, x.isBeyondFatJar):
		return nil, errors.New("it would hold classes from beyond the fat jar, whose files can change")
	case x.earlier.Missing(list) > list.Len()/profileSlack:
		return nil, errors.New("earlier runs loaded far more classes")
	}
	return out, out.measure()
}
