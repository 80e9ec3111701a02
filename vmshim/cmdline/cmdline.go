// Package cmdline reads java's command line as java does.
//
// Two programs have a say. The launcher (libjli) reads JDK_JAVA_OPTIONS, the arguments, @argfiles
// and CLASSPATH, and passes options on to HotSpot. HotSpot applies, in this order, the -XX:Flags
// file, JAVA_TOOL_OPTIONS, the launcher's options and _JAVA_OPTIONS, and reads each
// -XX:VMOptionsFile where it is named.
package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"classfs/vmshim/jdk"
)

// Mode is the way in which a command names its application.
type Mode int

// The launch modes.
const (
	Class  Mode = iota // java org.example.Main
	Jar                // java -jar app.jar
	Module             // java -m app/org.example.Main
	Source             // java Main.java
)

// Command is a java command line that starts an application.
type Command struct {
	Mode Mode

	// Main is the class name, jar path, module[/class] or source file.
	Main string

	// ClassPath is the java.class.path that the JVM gets, split at its colons: wildcards are
	// expanded and empty elements, which mean the working directory, are kept.
	// In Jar mode it is just the jar. In Module mode it may be empty.
	ClassPath []string

	// Options holds every other JVM option from every source, one word each, in the order in which
	// HotSpot applies them. Files of options are replaced by their contents. Options that only the
	// launcher acts on, such as -server and -showversion, are left out.
	Options []string

	// Late is how many of the last Options take effect after one that is put in front of the arguments.
	Late int

	// AppArgs holds the application's arguments.
	AppArgs []string
}

const classPathOption = "-Djava.class.path="

// Parse reads the arguments of a java with this syntax, along with the
// variables and files that it would read.
//
// An error means that the command must go to java untouched: it starts no application, java would
// reject it, or it is not understood. The error is one sentence that names options and files but no
// other value. The names and values of -X and -XX options are left for HotSpot to check.
func Parse(args []string, env Environment, syntax jdk.Syntax) (*Command, error) {
	l, err := readLauncher(args, env, syntax)
	if err != nil {
		return nil, err
	}
	early, late, err := hotSpotOptions(l.early, l.late, env)
	if err != nil {
		return nil, err
	}

	c := &l.command
	var classPath string
	for i, option := range slices.Concat(early, late) {
		if err := checkOption(option); err != nil {
			return nil, err
		}
		if path, ok := property(option, "java.class.path"); ok {
			classPath = path
			continue
		}
		c.Options = append(c.Options, option)
		if i >= len(early) {
			c.Late++
		}
	}
	if classPath != "" || c.Mode != Module {
		c.ClassPath = strings.Split(classPath, ":")
	}
	switch {
	case c.Mode == Jar && classPath != c.Main:
		return nil, errors.New("_JAVA_OPTIONS sets java.class.path, which takes the place of the jar")
	case c.Mode == Jar && len(c.ClassPath) > 1:
		return nil, fmt.Errorf("the path of the jar %q holds a colon, which splits a class path", c.Main)
	}
	return c, nil
}

// Prepend puts the options that jlink has built into an image before all others.
func (c *Command) Prepend(builtIn string) error {
	options, ok := splitOptions(builtIn)
	if !ok {
		return errors.New("the options that are built into the JDK have an unmatched quote")
	}
	c.Options = append(options, c.Options...)
	return nil
}

// Property returns the value that the last -D option for name gives it.
// The class path is not among these: see ClassPath.
func (c *Command) Property(name string) (string, bool) {
	for _, option := range slices.Backward(c.Options) {
		if value, ok := property(option, name); ok {
			return value, true
		}
	}
	return "", false
}

func property(option, name string) (string, bool) {
	key, value, _ := strings.Cut(option, "=")
	key, ok := strings.CutPrefix(key, "-D")
	return value, ok && key == name
}

// UserOptions returns the options in the form that package jdk takes.
func (c *Command) UserOptions() jdk.UserOptions { return jdk.UserOptions{All: c.Options, Late: c.Late} }
