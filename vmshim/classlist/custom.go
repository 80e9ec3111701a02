package classlist

import "slices"

// Names returns the classes that are listed by name alone, as a built-in loader's are.
func (l *List) Names() (names []string) {
	for _, c := range l.classes {
		if !c.custom {
			names = append(names, c.name)
		}
	}
	return names
}

// MakeCustom turns those of [List.Names] that are not built in into classes of a
// custom loader, to be read from source. It asks supertypes once about each, and
// forgets and returns those for which that has none. It also forgets the classes
// whose supertypes it does not then hold.
func (l *List) MakeCustom(source string, builtIn func(name string) bool, supertypes func(name string) []string) (gone []string) {
	names := slices.DeleteFunc(l.Names(), builtIn)
	pending := make(map[string]bool, len(names))
	for _, name := range names {
		pending[name] = true
	}
	l.filter(func(c class) bool { return c.custom || !pending[c.name] })

	var add func(name string)
	add = func(name string) {
		if !pending[name] {
			return
		}
		pending[name] = false
		c := class{key: key{name: name, custom: true}, source: source}
		for _, super := range supertypes(name) {
			add(super)
			c.supers = append(c.supers, key{name: super, custom: !builtIn(super)})
		}
		if len(c.supers) == 0 {
			gone = append(gone, name)
		} else if longestLine(c) <= maxLine {
			l.addClass(c)
		}
	}
	for _, name := range names {
		add(name)
	}
	return gone
}
