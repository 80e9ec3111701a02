package builder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"classfs/jar"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
)

// A dump is one attempt at an archive.
type dump struct {
	list      *classlist.List
	classPath []string
	link      bool
	// omits says what the attempt gives up, as the object of a sentence.
	omits string
}

// An image is an archive that the JVM has accepted.
type image struct {
	path, flag         string
	options, classPath []string
	// notFound holds the listed classes that the JVM could not load.
	notFound []string
}

// A badClasses error names the classes without which a dump may succeed.
type badClasses struct { //nolint:errname // The name says what it holds.
	names []string
	cause string // It is a clause about the first of them, or "" if dropping them needs no report.
	err   error
}

func (b badClasses) Error() string { return b.err.Error() }

// dumpWithoutBadClasses dumps, and does so again without each class that has spoilt the dump.
func (x *build) dumpWithoutBadClasses(ctx context.Context, d dump) (*image, error) {
	const attempts = 6
	excluded := x.exclusion()
	d.list = d.list.Clone()
	x.guardLateLoads(d.list)
	// Ours replaces the JDK's own archive, and should lack nothing of it.
	// Linked classes are all loaded at the start, though, needed or not.
	if common, err := os.ReadFile(x.jdk.DefaultClassList()); err == nil && !d.link {
		d.list.Merge(classlist.Parse(common))
	}
	drop := func(names []string) {
		d.list.Drop(names...)
		d.list.DropLambdasOf(names)
	}
	drop(slices.Collect(maps.Keys(excluded.names)))
	if err := x.copyCustomClasses(d.list); err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		image, err := x.dump(ctx, d, excluded)
		bad, isBad := errors.AsType[badClasses](err)
		if !isBad || attempt == attempts {
			return image, err
		}
		before := d.list.Len() + d.list.Lambdas()
		if drop(bad.names); d.list.Len()+d.list.Lambdas() == before {
			// For one listed lambda a dump links all like ones in its class, also those that never ran.
			d.list.DropLambdasOf(x.mentioning(d.list.LambdaOwners(), bad.names))
		}
		if d.list.Len()+d.list.Lambdas() == before {
			return nil, err
		}
		if bad.cause == "" {
			continue
		}
		excluded.names[bad.names[0]] = true
		x.report.Problem = fmt.Sprintf("The archive lacks %s and the classes that depend on it, because %s.", bad.names[0], bad.cause)
	}
}

// customFile holds a copy of the custom loaders' classes in the scratch folder. A dump reads
// it as customSource, since JDK 17 takes no path with a space in a class list.
const customFile, customSource = "custom.jar", "/proc/self/fd/3"

// copyCustomClasses has a dump read the custom loaders' classes from a copy. It then gets the
// version that their loaders took, and HotSpot need not understand the jars that they came from.
func (x *build) copyCustomClasses(list *classlist.List) error {
	files := newClassFiles(x.jdk)
	defer files.close()
	return writeFile(filepath.Join(x.scratch, customFile), func(w io.Writer) (err error) {
		out := jar.NewWriter(w)
		list.CopyCustom(customSource, func(path, name string) []string {
			content := files.read(name, path)
			supertypes := files.supertypes(name, content)
			if supertypes != nil && err == nil {
				err = out.Store(name+".class", bytes.NewReader(content))
			}
			return supertypes
		})
		return errors.Join(err, out.Close())
	})
}

// dump has the JVM write an archive, and tests that.
func (x *build) dump(ctx context.Context, d dump, excluded exclusion) (*image, error) {
	request := jdk.Dump{
		Options: x.spec.DumpOptions(), Link: d.link, Trace: !excluded.isEmpty(), Seed: rand.Uint64(),
		Archive: filepath.Join(x.scratch, "classes.jsa"), ClassList: filepath.Join(x.scratch, "classlist"), Log: filepath.Join(x.scratch, "loaded"),
	}
	list := d.list.Bytes()
	layout, options, err := x.jdk.DumpOptions(request)
	if err := errors.Join(err, os.RemoveAll(request.Archive), os.RemoveAll(request.Log), os.WriteFile(request.ClassList, list, 0o600)); err != nil {
		return nil, err
	}
	jvm, classPath := x.jvmWith(d.classPath)
	output, dumpErr := jvm.withFile(filepath.Join(x.scratch, customFile)).run(ctx, append(options, classPath...))
	if isInterruption(ctx, dumpErr) {
		return nil, cmp.Or(dumpErr, ctx.Err())
	}
	out := &image{path: request.Archive, flag: jdk.ArchiveFlag, options: layout, classPath: d.classPath, notFound: classlist.NotFound(output)}
	log, logErr := os.ReadFile(request.Log)
	loads := classlist.ParseLog(log)
	if leaked := excluded.among(loads); len(leaked) > 0 {
		return nil, badClasses{names: classlist.Dependents(log, leaked), err: fmt.Errorf("the archive would hold %s, which must come from its file", leaked[0])}
	}
	if dumpErr != nil {
		// A custom loader's class ends the dump if it extends one that was not found.
		if name := classlist.ClassAt(list, jdk.RejectedLine(output)); name != "" && len(out.notFound) == 0 {
			return nil, badClasses{[]string{name}, "the JVM rejects it in a class list", dumpErr}
		}
		return nil, badClasses{names: out.notFound, err: dumpErr}
	}
	if logErr != nil || len(loads) == 0 {
		return nil, errors.Join(errors.New("the JVM has not said which classes it has archived"), logErr)
	}

	if len(classPath) == 0 && len(x.spec.Modules) == 0 { // A real launch always has a class path, except with --module.
		classPath = []string{"-cp", "."}
	}
	if d.link { // All of it is loaded before any agent can start.
		return out, jvm.load(ctx, jdk.WithSerialGC(x.spec.LoadOptions()), out.path, classPath)
	}
	var names []string
	for _, load := range loads {
		if load.File() != customSource {
			names = append(names, load.Name)
		}
	}
	return out, jvm.loadUnderAgent(ctx, x.scratch, names, x.spec.LoadOptions(), out.path, classPath)
}
