package builder

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
)

// An AOT cache gives way to an archive without a profile only if that has more
// than one in profileSlack further classes.
const profileSlack = 4

// buildProfiled reports whether it made an AOT cache of what a training run left.
func (x *build) buildProfiled(ctx context.Context) (built bool, err error) {
	if x.Profile == "" {
		return false, nil
	}
	image, err := x.assemble(ctx)
	switch {
	case errors.Is(err, errPostponed) || ctx.Err() != nil:
		return false, err
	case err != nil:
		x.log.Warn("no AOT cache", "for", describe(x.Job), "error", err)
		return false, nil
	}
	a := &cache.Archive{Slot: x.Slot, App: x.App, Inputs: x.inputs, Args: x.args(x.spelled)}
	return true, x.publish(ctx, a, image, x.recorded)
}

// assemble also gives the run's class list the constants that the run resolved,
// which an archive needs if the AOT cache will not do.
func (x *build) assemble(ctx context.Context) (*image, error) {
	classPath := []string{"-cp", strings.Join(x.spelled, ":")}
	out := &image{path: filepath.Join(x.dir, "classes.aot"), flag: jdk.AOTCacheFlag, options: x.Dump, classPath: x.spelled}
	jvm := jvm{java: x.Java, dir: x.dir, env: x.environment()}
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
	case slices.ContainsFunc(loggedFiles, func(path string) bool { return !slices.Contains(x.jars, path) }):
		return nil, errors.New("it would hold classes from beyond the class path, whose files can change")
	case x.earlier.Missing(list) > list.Len()/profileSlack:
		return nil, errors.New("earlier runs loaded far more classes")
	}
	return out, out.measure()
}
