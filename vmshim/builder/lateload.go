package builder

import (
	"slices"
	"strings"

	"classfs/jar"
	"classfs/vmshim/classlist"
)

// scansClassPath is loaded by a run that opens every jar of its class path.
const scansClassPath = "java/util/ServiceLoader$LazyClassPathLookupIterator"

// maxExtra is how many classes that no run has loaded an archive takes in.
const maxExtra = 2000

// guardLateLoads keeps a JVM on one version when a jar is replaced under it.
//
// Plain java has the jar open from the main class on. With an archive it stays
// closed until something is looked for that the archive lacks, and that would
// come from the new jar. Nearly every application soon searches its class path
// for services, which opens every jar. For the others, the archive holds all their
// classes or, if they are too many, leaves the main class to its jar.
func (x *build) guardLateLoads(list *classlist.List) {
	if list.Has(scansClassPath) {
		return
	}
	extra := slices.DeleteFunc(classesIn(x.classPath.jars, func(*jar.File, string, string) bool { return true }), list.Has)
	if len(extra) > maxExtra {
		list.Drop(strings.ReplaceAll(x.spec.Main, ".", "/"))
		return
	}
	list.Merge(classlist.Parse([]byte(strings.Join(extra, "\n") + "\n")))
}
