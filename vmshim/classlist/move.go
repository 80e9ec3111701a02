package classlist

import (
	"path"
	"strings"
)

// Move has the classes that custom loaders took from below the folder from come
// from below to, and forgets those from elsewhere.
func (l *List) Move(from, to string) {
	below := func(file string) (string, bool) {
		rest, ok := strings.CutPrefix(path.Clean(file), strings.TrimSuffix(from, "/")+"/")
		return rest, ok && from != ""
	}
	l.KeepSources(func(file string) bool {
		_, ok := below(file)
		return ok
	})
	for i := range l.classes {
		if c := &l.classes[i]; c.custom {
			rest, _ := below(sourcePath(c.source))
			c.source = escape(path.Join(to, rest))
		}
	}
}

// ForAnotherRelease forgets the lines that could end the dump of another JDK
// release: all but the built-in loaders' classes and, if it archives them, their lambdas.
func (l *List) ForAnotherRelease(lambdas bool) {
	l.KeepSources(func(string) bool { return false })
	all := l.lambdas
	l.constants, l.lambdas, l.hasLambda = nil, nil, nil
	for _, line := range all {
		if lambdas && strings.HasPrefix(line, proxyTag) {
			l.addLambda(line)
		}
	}
}
