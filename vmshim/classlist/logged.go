package classlist

import "strings"

// AddCustom completes a list from a JDK that omits the classes of custom loaders,
// from the same JVM's -Xlog:class+load. The log names each class's jar, and
// supertypes must return the class's superclass and interfaces there, or nothing.
// What the JVM took from an archive is looked for in that archive's list.
//
// The log does not tell loaders apart, so a supertype may be guessed wrongly. The
// JVM compares those and the class's bytes before it takes it from an archive.
func (l *List) AddCustom(log []byte, archived *List, supertypes func(jar, class string) []string) {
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
		// Such a JDK reads no escapes in a list's paths.
		file, isFile := strings.CutPrefix(source, "file:")
		if !isFile || file == "" || sourcePath(file) != file || strings.Contains(file, " ") {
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
