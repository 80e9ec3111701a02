// Package classlist reads, merges and writes the file that a JVM records with
// -XX:DumpLoadedClassList and reads with -XX:SharedClassListFile:
//
//	java/lang/Object                                        a class of a built-in loader
//	java/lang/Runnable id: 7                                the same, from JDK 21 on
//	a/B id: 9 super: 0 interfaces: 7 source: /my%20lib.jar  a class of a custom loader
//	@lambda-proxy a/C run ()Ljava/lang/Runnable; ...        a lambda in a/C
//	@lambda-form-invoker [LF_RESOLVE] ...                   a method handle's shape
//	@cp a/C 1 7 12                                          resolved constants of a/C
//
// It also reads -Xlog:class+load without decorations, which stands in for the
// recording on JDK 11:
//
//	java.lang.Object source: jrt:/java.base
//
// A malformed line, or an id that is not yet defined, ends a dump. Bytes
// writes neither.
package classlist

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A List is a set of classes in loading order. The zero List is empty.
type List struct {
	classes   []class // supertypes come first
	index     map[key]int
	lambdas   []string // @lambda lines
	hasLambda map[string]bool
	constants map[string]string // by class name, the indexes of its @cp line
	logged    map[string]bool   // see LoggedFiles
}

// A key names a class. An archive holds one class of a name for the built-in
// loaders, and one for all custom loaders together.
type key struct {
	name   string
	custom bool
}

type class struct {
	key
	// The rest is for a custom loader's class only.
	supers []key  // its superclass, then its interfaces
	source string // its jar or folder, escaped as in a URL
}

// Len returns the number of classes.
func (l *List) Len() int { return len(l.classes) }

// Has reports whether a built-in loader loaded the class with this name.
func (l *List) Has(name string) bool { return l.has(key{name: name}) }

// Lambdas returns the number of lambdas and method handle shapes that an archive can hold.
func (l *List) Lambdas() (n int) {
	for _, line := range l.lambdas {
		if l.canArchive(line) {
			n++
		}
	}
	return n
}

// canArchive reports whether a @lambda line is of use. HotSpot archives only the built-in loaders' lambdas.
func (l *List) canArchive(line string) bool {
	rest, isProxy := strings.CutPrefix(line, proxyTag+" ")
	owner, _, _ := strings.Cut(rest, " ")
	return !isProxy || l.Has(owner)
}

// HasConstants reports whether the list has @cp lines, which JDK 25 writes only
// as it exits. Without them, a dump with -XX:+AOTClassLinking holds no lambdas.
func (l *List) HasConstants() bool { return len(l.constants) > 0 }

// Missing returns how many of l's classes from lacks.
func (l *List) Missing(from *List) int {
	n := 0
	for _, c := range l.classes {
		if !from.has(c.key) {
			n++
		}
	}
	return n
}

// Merge adds what only older has. Where both know a class, l's source and
// constants stay.
func (l *List) Merge(older *List) {
	for _, c := range older.classes {
		l.addClass(c)
	}
	for _, line := range older.lambdas {
		l.addLambda(line)
	}
	for name, indexes := range older.constants {
		l.addConstants(name, indexes)
	}
	for path := range older.logged {
		put(&l.logged, path, true)
	}
}

// Clone returns a copy of the list.
func (l *List) Clone() *List {
	clone := new(List)
	clone.Merge(l)
	return clone
}

// LoggedFiles returns the jars and folders that -Xlog:class+load named as
// sources, sorted.
func (l *List) LoggedFiles() []string { return slices.Sorted(maps.Keys(l.logged)) }

// Drop forgets the named classes, with their lambdas and constants and the
// custom loaders' classes that extend them.
func (l *List) Drop(names ...string) {
	dropped := make(map[string]bool, len(names))
	for _, name := range names {
		dropped[name] = true
	}
	l.filter(func(c class) bool { return !dropped[c.name] })
}

// DropLambdasOf forgets the lambdas whose types or methods name one of these classes,
// which a dump would load for them.
func (l *List) DropLambdasOf(names []string) {
	named := map[string]bool{}
	for _, name := range names {
		named[name] = true
	}
	// In a signature a name follows an L, which may follow the letters of primitive types.
	isNamed := func(word string) bool {
		return named[word] || named[strings.TrimPrefix(strings.TrimLeft(word, "BCDFIJSZ["), "L")]
	}
	l.lambdas = slices.DeleteFunc(l.lambdas, func(line string) bool {
		return slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ();", r) }), isNamed)
	})
}

// LambdaOwners returns the classes that have lambdas in the list, sorted.
func (l *List) LambdaOwners() []string {
	owners := map[string]bool{}
	for _, line := range l.lambdas {
		if rest, isProxy := strings.CutPrefix(line, proxyTag+" "); isProxy {
			owner, _, _ := strings.Cut(rest, " ")
			owners[owner] = true
		}
	}
	return slices.Sorted(maps.Keys(owners))
}

// Sources returns the jars and folders that custom loaders' classes came
// from, sorted. The source of [List.MakeCustom] is none of them.
func (l *List) Sources() []string {
	paths := map[string]bool{}
	for _, c := range l.classes {
		if path := sourcePath(c.source); path != "" {
			paths[path] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// KeepSources asks keep once about each of Sources, and forgets the classes
// of those that it rejects, with the classes that extend them.
func (l *List) KeepSources(keep func(path string) bool) {
	kept := map[string]bool{}
	for _, path := range l.Sources() {
		kept[path] = keep(path)
	}
	l.filter(func(c class) bool { return !c.custom || kept[sourcePath(c.source)] })
}

// Bytes returns the list as a file for -XX:SharedClassListFile.
func (l *List) Bytes() []byte {
	var b bytes.Buffer
	needIDs := slices.ContainsFunc(l.classes, func(c class) bool { return c.custom })
	for id, c := range l.classes {
		b.WriteString(c.name)
		if needIDs {
			fmt.Fprintf(&b, " id: %d", id)
		}
		if c.custom {
			fmt.Fprintf(&b, " super: %d", l.index[c.supers[0]])
			if len(c.supers) > 1 {
				b.WriteString(" interfaces:")
			}
			for _, super := range c.supers[1:] {
				fmt.Fprintf(&b, " %d", l.index[super])
			}
			b.WriteString(" source: " + c.source)
		}
		b.WriteByte('\n')
	}
	for _, line := range l.lambdas {
		if l.canArchive(line) {
			b.WriteString(line + "\n")
		}
	}
	for _, c := range l.classes {
		if indexes, ok := l.constants[c.name]; ok && !c.custom {
			fmt.Fprintln(&b, constantsTag, c.name, indexes)
		}
	}
	return b.Bytes()
}

func (l *List) has(k key) bool {
	_, ok := l.index[k]
	return ok
}

// addClass adds a class unless its name is taken or a supertype is missing.
func (l *List) addClass(c class) {
	if l.has(c.key) || slices.ContainsFunc(c.supers, func(k key) bool { return !l.has(k) }) {
		return
	}
	put(&l.index, c.key, len(l.classes))
	l.classes = append(l.classes, c)
}

func (l *List) addLambda(line string) {
	if !l.hasLambda[line] {
		put(&l.hasLambda, line, true)
		l.lambdas = append(l.lambdas, line)
	}
}

func (l *List) addConstants(name, indexes string) {
	if _, ok := l.constants[name]; !ok {
		put(&l.constants, name, indexes)
	}
}

// filter keeps the classes that pass and whose supertypes all stay.
func (l *List) filter(pass func(class) bool) {
	classes := l.classes
	l.classes, l.index = nil, nil
	for _, c := range classes {
		if pass(c) {
			l.addClass(c)
		}
	}
}

// put stores into a map that may still be nil.
func put[K comparable, V any](m *map[K]V, k K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[k] = v
}
