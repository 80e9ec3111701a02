package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"classfs/vmshim/jdk"
)

var errNoMain = errors.New("the command names no application")

// launcher does the work of the JDK's java.c: it finds the application and the options for HotSpot.
type launcher struct {
	command      Command
	in           scanner
	syntax       jdk.Syntax
	early, late  []string // options from before and after the front of the arguments
	hasClassPath bool
}

func readLauncher(args []string, env Environment, syntax jdk.Syntax) (*launcher, error) {
	for _, name := range []string{"_JAVA_LAUNCHER_DEBUG", "JDK_ALTERNATE_VM", "_JAVA_VERSION_SET"} {
		if _, ok := env.Lookup(name); ok {
			return nil, fmt.Errorf("%s is set, which changes how java starts", name)
		}
	}
	prefix, err := splitVariable("JDK_JAVA_OPTIONS", env)
	if err != nil {
		return nil, err
	}
	l := &launcher{syntax: syntax, in: scanner{env: env, unread: slices.Concat(prefix, args), index: -len(prefix)}}
	if path, ok := env.Lookup("CLASSPATH"); ok {
		l.early, l.hasClassPath = []string{classPathOption + env.expandWildcards(path)}, true
	}
	for l.command.Main == "" {
		w, err := l.in.next()
		if err == nil {
			err = l.read(w)
		}
		if err != nil {
			return nil, err
		}
	}
	l.command.AppArgs = l.in.rest()
	return l, nil
}

// read acts on one word, and on the next if that is its value.
func (l *launcher) read(w word) error {
	if !strings.HasPrefix(w.text, "-") {
		return l.setMain(w, w.text)
	}
	name, value, joined := strings.Cut(w.text, "=")
	if long, ok := longForm(name, l.syntax); ok && (!joined || long == name) {
		if !joined {
			next, err := l.in.next()
			switch {
			case errors.Is(err, errNoMain) || strings.HasPrefix(next.text, "-"):
				return fmt.Errorf("%s has no value", name)
			case err != nil:
				return err
			case next.inVariable() != w.inVariable():
				return fmt.Errorf("JDK_JAVA_OPTIONS ends in %s and leaves its value to the arguments", name)
			}
			value = next.text
		}
		return l.readValue(w, long, value)
	}

	switch {
	case w.text == "-jar":
		return l.setMode(w, Jar)
	case w.text == "--disable-@files":
		if !l.syntax.DisablesArgfiles {
			return errors.New("this JDK rejects --disable-@files")
		}
		l.in.literal = true
	case !launcherOnly(w.text):
		l.add(w, unalias(w.text))
		l.hasClassPath = l.hasClassPath || strings.HasPrefix(w.text, classPathOption)
		return checkOption(unalias(w.text))
	}
	return nil
}

// readValue acts on an option that takes a value, given by its long name.
func (l *launcher) readValue(w word, name, value string) error {
	switch {
	case name == "--class-path" && l.command.Mode == Jar:
		return errors.New("a class path between -jar and its file means different things to different JDKs")
	case name == "--class-path":
		l.add(w, classPathOption+l.in.env.expandWildcards(value))
		l.hasClassPath = true
	case value == "":
		return fmt.Errorf("%s has no value", name)
	case name == "--source":
		l.add(w, "-Djdk.internal.javac.source="+value)
		return l.setMode(w, Source)
	case name == "--module":
		if l.syntax.ExpandsAfterModule && strings.Contains(w.text, "=") && slices.ContainsFunc(l.in.rest(), isArgfile) {
			return errors.New("this JDK may take an argument after --module= for an @argfile")
		}
		if err := l.setMode(w, Module); err != nil {
			return err
		}
		return l.setMain(w, value)
	default:
		l.add(w, name+"="+value)
	}
	return nil
}

func (l *launcher) add(from word, option string) {
	if from.inVariable() {
		l.early = append(l.early, option)
	} else {
		l.late = append(l.late, option)
	}
}

func (l *launcher) setMode(from word, mode Mode) error {
	switch {
	case from.inVariable() && mode != Source:
		return errors.New("java does not allow -jar or --module in JDK_JAVA_OPTIONS")
	case l.command.Mode != Class && l.command.Mode != mode:
		return errors.New("the command has more than one of -jar, --module and --source")
	}
	l.command.Mode = mode
	return nil
}

func (l *launcher) setMain(from word, main string) error {
	switch {
	case from.inVariable():
		return errors.New("java does not allow a main class in JDK_JAVA_OPTIONS")
	case main == "":
		return errNoMain
	case l.command.Mode == Jar:
		l.add(from, classPathOption+main)
	case l.command.Mode == Class:
		if !l.hasClassPath {
			l.add(from, classPathOption+".")
		}
		if strings.HasSuffix(main, ".java") && l.in.env.exists(main) {
			l.command.Mode = Source
		}
	}
	if l.command.Mode == Source {
		l.add(from, "--add-modules=ALL-DEFAULT")
	}
	l.command.Main = main
	return nil
}

func isArgfile(arg string) bool { return strings.HasPrefix(arg, "@") }
