package classlist

import (
	"slices"
	"strings"
)

// A Load is one line of -Xlog:class+load.
type Load struct {
	Name   string // It has slashes.
	Source string // It is a URL, a path, or HotSpot's words for something else.
}

// IsShared reports whether the class came from an archive.
func (l Load) IsShared() bool { return strings.HasPrefix(l.Source, "shared ") }

// IsJDK reports whether the class came from the JDK's modules.
func (l Load) IsJDK() bool { return strings.HasPrefix(l.Source, "jrt:") }

// IsGenerated reports whether the JDK has made the class, as it does proxies.
func (l Load) IsGenerated() bool {
	return strings.HasPrefix(l.Source, "__") && l.Source != "__JVM_DefineClass__"
}

// File returns the jar or folder that the source names, or "" if it names none or a nested one.
func (l Load) File() string {
	if strings.HasPrefix(l.Source, "/") {
		return l.Source
	}
	file, _ := strings.CutSuffix(strings.TrimPrefix(l.Source, "jar:"), "!/")
	if file, isFile := strings.CutPrefix(file, "file:"); isFile && !strings.Contains(file, "!/") {
		return sourcePath(strings.TrimPrefix(file, "//"))
	}
	return ""
}

// ParseLog returns the loads that a log names, in order, except for those of hidden classes.
func ParseLog(log []byte) (loads []Load) {
	for line := range wholeLines(log) {
		name, source, found := strings.Cut(line, " source: ")
		if internal := strings.ReplaceAll(name, ".", "/"); found && name != "" && !strings.ContainsAny(name, "/ ") && isClassName(internal) {
			loads = append(loads, Load{internal, source})
		}
	}
	return loads
}

// A Locator returns the jar that holds the file of a loaded class, with its
// superclass and then its interfaces, or nothing.
type Locator func(Load) (jar string, supertypes []string)

// AddCustom adds the classes of custom loaders from the same JVM's log. A JVM lists only some
// of those itself, or none. What it took from an archive is looked for in that archive's list.
//
// The log does not tell loaders apart, so a supertype may be guessed wrongly. The
// JVM compares those and the class's bytes before it takes it from an archive.
func (l *List) AddCustom(loads []Load, archived *List, locate Locator) {
	times := map[string]int{}
	for _, load := range loads {
		times[load.Name]++
	}
	for _, load := range loads {
		c := class{key: key{name: load.Name, custom: true}}
		// The built-in loaders account for one load of each class that they have listed.
		if l.has(c.key) || load.IsJDK() || l.Has(c.name) && times[c.name] == 1 {
			continue
		}
		if load.IsShared() {
			if i, ok := archived.index[c.key]; ok {
				l.addClass(archived.classes[i])
			}
			continue
		}
		jar, supertypes := locate(load)
		c.source = escape(jar)
		for _, super := range supertypes {
			c.supers = append(c.supers, key{name: super, custom: l.has(key{name: super, custom: true})})
		}
		if len(c.supers) > 0 && sourcePath(c.source) != "" && longestLine(c) <= maxLine {
			l.addClass(c)
		}
	}
}

// CopyCustom has the classes that custom loaders took from files come from one other source.
// It calls copyClass for each, which returns its superclass and then its interfaces. A class
// for which these are missing or have changed would end a dump, and is forgotten.
func (l *List) CopyCustom(source string, copyClass func(jar, name string) (supertypes []string)) {
	hasFile := func(c class) bool { return c.custom && sourcePath(c.source) != "" }
	l.filter(func(c class) bool {
		return !hasFile(c) || slices.EqualFunc(c.supers, copyClass(sourcePath(c.source), c.name), func(k key, name string) bool { return k.name == name })
	})
	for i, c := range l.classes {
		if hasFile(c) {
			l.classes[i].source = source
		}
	}
}

// Dependents returns the named classes with all that make a dump load one of them, as a
// supertype or for verification. The log is that of a dump with -Xlog:class+resolve=debug.
func Dependents(log []byte, names []string) []string {
	loadedBy := map[string][]string{}
	for line := range wholeLines(log) {
		words := strings.Fields(strings.ReplaceAll(line, ".", "/"))
		if len(words) > 2 && slices.Contains([]string{"(super)", "(interface)", "(verification)"}, words[len(words)-1]) {
			loadedBy[words[1]] = append(loadedBy[words[1]], words[0])
		}
	}
	var all []string
	seen := map[string]bool{}
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !seen[name] {
			seen[name], all, pending = true, append(all, name), append(pending, loadedBy[name]...)
		}
	}
	return all
}
