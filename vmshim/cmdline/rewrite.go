package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxArgLength is the longest single argument that Linux passes to a program.
const maxArgLength = 128<<10 - 1

// With returns the user's own arguments, untouched, with options put in front.
func (c *Command) With(options []string) []string {
	return slices.Concat(options, c.args)
}

// Instead returns arguments that run mainClass from classPath in place of the jar of a command in
// Jar mode, with options put in front. The user's options and the application's arguments keep
// their effect. What the jar's manifest asks of the launcher is the caller's concern.
//
// Argfiles stay references, because any user can read a process's arguments. Only one that holds
// -jar or the jar has to be spelled out, and Instead fails if anything in it could be a secret.
func (c *Command) Instead(options, classPath []string, mainClass string) ([]string, error) {
	// Unlike the value of -cp, this is never taken for an argfile, an option or a wildcard.
	// Coming last, it overrides any class path that -jar did.
	pathOption := classPathOption + strings.Join(classPath, ":")
	switch {
	case c.Mode != Jar:
		return nil, errors.New("the command runs no jar")
	case mainClass == "" || HasAnyPrefix(mainClass, "-", "@") || isSourceFile(mainClass):
		return nil, fmt.Errorf("java would not take %q for the name of a class", mainClass)
	case len(pathOption) > maxArgLength:
		return nil, errors.New("the class path is too long for one argument")
	}
	for _, path := range classPath {
		if strings.Contains(path, ":") {
			return nil, fmt.Errorf("the path %q holds a colon, which splits a class path", path)
		}
	}

	jar := c.words[c.main]
	edits := map[int][]string{jar.arg: nil} // what takes the place of an argument
	for _, w := range c.words[:c.main] {
		if w.text == "-jar" {
			edits[w.arg] = nil
		}
	}
	for i, w := range c.words {
		edit, ok := edits[w.arg]
		switch {
		case !ok || i < c.main && w.text == "-jar":
		case i == c.main:
			edits[w.arg] = append(edit, pathOption, mainClass)
		case i < c.main && isPublic(w.text):
			edits[w.arg] = append(edit, w.text)
		default:
			return nil, fmt.Errorf("the argfile %q names the jar beside values that must stay out of the process's arguments", c.args[w.arg][1:])
		}
	}

	args := slices.Clone(options)
	for i, arg := range c.args {
		if edit, ok := edits[i]; ok {
			args = append(args, edit...)
		} else {
			args = append(args, arg)
		}
	}
	return args, nil
}

// isPublic reports whether option is of a kind that carries no text of the user's.
func isPublic(option string) bool {
	return option == "-server" || option == "-ea" || option == "--enable-preview" ||
		HasAnyPrefix(option, "-Xmx", "-Xms", "-Xmn", "-Xss", "-XX:+", "-XX:-", "--add-opens=", "--add-exports=", "--add-modules=")
}
