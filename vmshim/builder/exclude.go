package builder

import (
	"bytes"
	"path/filepath"
	"slices"

	"classfs/jar"
	"classfs/vmshim/classlist"
)

// An exclusion is a set of classes that must not be in an archive.
type exclusion struct {
	names   map[string]bool
	sources []string // They are jars and folders, all of whose classes are excluded.
}

// exclusion returns the classes that a dump must neither be asked for nor load for another's sake.
func (x *build) exclusion() exclusion {
	e := exclusion{names: map[string]bool{}}
	for _, element := range x.classPath.unarchivable {
		e.sources = append(e.sources, filepath.Clean(element.Path))
	}
	if x.jdk.AgentsSeeVersions {
		return e
	}
	// An agent is shown the base version of a class in a multi-release jar. Where there is
	// none the JVM crashes, and any JVM may have an agent attached.
	isUnsafe := func(file *jar.File, entry, name string) bool {
		return jar.IsVersioned(entry) && (x.omitsVersioned || file.Lookup(name+".class") == nil)
	}
	for _, name := range classesIn(slices.Concat(x.classPath.jars, x.modules()), isUnsafe) {
		e.names[name] = true
	}
	return e
}

func (e exclusion) isEmpty() bool { return len(e.names)+len(e.sources) == 0 }

// among returns the excluded classes that a dump has loaded.
func (e exclusion) among(loads []classlist.Load) (names []string) {
	for _, load := range loads {
		if file := load.File(); file != customSource && (e.names[load.Name] || file != "" && slices.Contains(e.sources, filepath.Clean(file))) {
			names = append(names, load.Name)
		}
	}
	return names
}

// mentioning returns those of the class path's classes whose files hold one of names.
func (x *build) mentioning(classes, names []string) []string {
	files := newClassFiles(x.jdk)
	defer files.close()
	return slices.DeleteFunc(classes, func(class string) bool {
		content := files.read(class, x.classPath.jars...)
		return !slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(content, []byte(name)) })
	})
}

// classesIn returns the classes in those entries of jars that match.
func classesIn(jars []string, match func(file *jar.File, entry, name string) bool) (names []string) {
	for _, path := range jars {
		file, err := jar.OpenFile(path)
		if err != nil {
			continue // Nor will the JVM load from it.
		}
		for _, e := range file.Entries {
			if name, ok := jar.ClassName(e.Name); ok && match(file.File, e.Name, name) {
				names = append(names, name)
			}
		}
		_ = file.Close() // It was only read.
	}
	return names
}
