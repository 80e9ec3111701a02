package classlist

import (
	"cmp"
	"iter"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	proxyTag     = "@lambda-proxy"
	formTag      = "@lambda-form-invoker"
	constantsTag = "@cp"

	// maxLine is the longest line that JDKs up to 21 read, without its
	// newline. They know no @cp lines, which may be longer.
	maxLine = 4095
)

// Parse reads a recorded list and leaves out every line that is malformed. A
// JVM may be killed in the middle of a line, and a child JVM that copied its
// options truncates the file under it, which leaves NULs and spliced lines.
func Parse(b []byte) *List {
	p := parser{ids: map[string]key{}}
	for line := range wholeLines(b) {
		p.parseLine(line)
	}
	return &p.list
}

// wholeLines yields the lines that are whole and are text, without their ends.
func wholeLines(b []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(string(b)) {
			if line, whole := strings.CutSuffix(line, "\n"); whole && isText(line) && !yield(line) {
				return
			}
		}
	}
}

type parser struct {
	list List
	ids  map[string]key // the zero key for an id given twice
}

func (p *parser) parseLine(line string) {
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' })
	switch {
	case len(words) == 0:
	case words[0] == constantsTag:
		if len(words) > 2 && every(words[2:], isNumber) {
			p.list.addConstants(words[1], strings.Join(words[2:], " "))
		}
	case len(line) > maxLine:
	case words[0] == proxyTag && len(words) > 2, words[0] == formTag && isLambdaForm(words[1:]):
		p.list.addLambda(strings.Join(words, " "))
	case len(words) > 2 && words[1] == "source:":
		p.parseLogLine(words[0], words[2])
	case isClassName(words[0]):
		p.parseClass(words[0], words[1:])
	}
}

// parseLogLine takes a class from -Xlog:class+load, unless it was generated.
// The log does not tell loaders apart, so a dump may not find every class.
func (p *parser) parseLogLine(name, source string) {
	scheme, file, _ := strings.Cut(source, ":")
	if scheme == "file" || scheme == "jar" {
		put(&p.list.logged, cmp.Or(sourcePath(file), source), true)
	}
	stored := scheme == "jrt" || scheme == "file" || source == "shared" || path.IsAbs(source)
	if internal := strings.ReplaceAll(name, ".", "/"); stored && !strings.Contains(name, "/") && isClassName(internal) {
		p.parseClass(internal, nil)
	}
}

// parseClass reads what follows a class's name.
func (p *parser) parseClass(name string, words []string) {
	c := class{key: key{name: name, custom: len(words) > 2}}
	if len(words) > 0 {
		if len(words) < 2 || words[0] != "id:" || !isNumber(words[1]) {
			return
		}
		if c.custom && !p.parseOrigin(&c, words[2:]) {
			return
		}
		if _, taken := p.ids[words[1]]; taken {
			p.ids[words[1]] = key{}
		} else {
			p.ids[words[1]] = c.key
		}
	}
	if longestLine(c) <= maxLine {
		p.list.addClass(c)
	}
}

// parseOrigin reads "super: ID [interfaces: ID...] source: PATH".
func (p *parser) parseOrigin(c *class, words []string) bool {
	n := len(words)
	if n < 4 || words[0] != "super:" || words[n-2] != "source:" || sourcePath(words[n-1]) == "" {
		return false
	}
	c.source = words[n-1]
	c.supers = []key{p.ids[words[1]]}
	if n > 4 {
		if words[2] != "interfaces:" {
			return false
		}
		for _, id := range words[3 : n-2] {
			c.supers = append(c.supers, p.ids[id])
		}
	}
	return true
}

// longestLine returns how long a class's line can get, whatever its ids become.
func longestLine(c class) int {
	const labels, id = len(" id: super: interfaces: source: "), len(" 2147483647")
	return len(c.name) + len(c.source) + labels + id*(1+len(c.supers))
}

// sourcePath returns the file that a source names, or "" if it names none.
func sourcePath(source string) string {
	name, err := url.PathUnescape(source)
	if err != nil || !path.IsAbs(name) || strings.ContainsRune(name, 0) {
		return ""
	}
	return name
}

func escape(file string) string { return (&url.URL{Path: file}).EscapedPath() }

// isText reports whether a line has no control characters, and is the same in
// UTF-8 as in the JVM's modified UTF-8.
func isText(line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r >= '\uFFFD' })
}

func isClassName(word string) bool {
	return word[0] != '#' && word[0] != '@' && !strings.ContainsAny(word, ".;[")
}

// isNumber accepts what HotSpot's %i reads as the same decimal int.
func isNumber(word string) bool {
	_, err := strconv.ParseUint(word, 10, 31)
	return err == nil && (word == "0" || word[0] != '0')
}

// isLambdaForm checks the words that the dump hands to GenerateJLIClassesHelper.
//
// It refuses [SPECIES_RESOLVE]. Such a class is generated, so an archive would
// hold one that has no file to show an agent, and the JVM would crash on that.
func isLambdaForm(words []string) bool {
	if len(words) != 4 || words[0] != "[LF_RESOLVE]" {
		return false
	}
	parameters, result, _ := strings.Cut(words[3], "_")
	return strings.HasPrefix(words[1], "java.lang.invoke.") && strings.HasSuffix(words[1], "$Holder") &&
		consistsOf(parameters, "LIJFD0123456789") && len(result) == 1 && consistsOf(result, "LIJFDV")
}

func consistsOf(s, letters string) bool { return s != "" && strings.Trim(s, letters) == "" }

func every(words []string, ok func(string) bool) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !ok(word) })
}

// NotFound returns the classes that a dump's output says it could not load.
func NotFound(dumpOutput []byte) []string {
	var names []string
	for line := range strings.Lines(string(dumpOutput)) {
		if _, name, ok := strings.Cut(line, "Preload Warning: Cannot find "); ok {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// ClassAt returns the class that a line of a list is about, or "". Lines count from 1.
func ClassAt(list []byte, line int) string {
	lines := strings.Split(string(list), "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	switch words := strings.Fields(lines[line-1]); {
	case len(words) > 1 && (words[0] == proxyTag || words[0] == constantsTag):
		return words[1]
	case len(words) > 0 && isClassName(words[0]):
		return words[0]
	}
	return ""
}
