package classlist

import (
	"slices"
	"strings"
)

// Supertypes returns the superclass and then the interfaces of a class in a jar,
// or nothing if the jar does not hold it.
type Supertypes func(jar, class string) []string

// Recheck forgets the custom loaders' classes whose supertypes have changed since
// they were listed. One such would end a dump.
func (l *List) Recheck(supertypes Supertypes) {
	l.filter(func(c class) bool {
		return !c.custom || slices.EqualFunc(c.supers, supertypes(sourcePath(c.source), c.name), func(k key, name string) bool { return k.name == name })
	})
}

// AddCustom completes a list from a JDK that omits the classes of custom loaders,
// from the same JVM's -Xlog:class+load. What the JVM took from an archive is
// looked for in that archive's list.
//
// The log does not tell loaders apart, so a supertype may be guessed wrongly. The
// JVM compares those and the class's bytes before it takes it from an archive.
func (l *List) AddCustom(log []byte, archived *List, supertypes Supertypes) {
	for line := range soundLines(log) {
		name, source, _ := strings.Cut(line, " source: ")
		c := class{key: key{name: strings.ReplaceAll(name, ".", "/"), custom: true}}
		if name == "" || strings.ContainsAny(name, "/ ") || !isClassName(c.name) || l.Has(c.name) {
			continue
		}
		if i, ok := archived.index[c.key]; ok && strings.HasPrefix(source, "shared ") {
			l.addClass(archived.classes[i])
			continue
		}
		// Such a JDK reads neither spaces nor escapes in a list's paths.
		file, isFile := strings.CutPrefix(source, "file:")
		if !isFile || sourcePath(file) == "" || strings.ContainsAny(file, " %") {
			continue
		}
		c.source = file
		for _, super := range supertypes(file, c.name) {
			c.supers = append(c.supers, key{name: super, custom: l.has(key{name: super, custom: true})})
		}
		if len(c.supers) > 0 && widest(c) <= maxLine {
			l.addClass(c)
		}
	}
}

// LoggedNames returns all classes that -Xlog:class+load names, generated ones too.
func LoggedNames(log []byte) (names []string) {
	for line := range soundLines(log) {
		if name, _, found := strings.Cut(line, " source: "); found && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names
}
