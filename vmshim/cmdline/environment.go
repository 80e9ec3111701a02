package cmdline

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// An Environment is what a command's meaning depends on besides its arguments.
type Environment struct {
	Vars []string // each is NAME=VALUE
	// Dir is the working folder, free of links. It is empty if that folder is gone.
	Dir string
}

// CurrentEnvironment returns the environment of this process.
func CurrentEnvironment() Environment {
	dir, _ := syscall.Getwd() // Java ignores $PWD, which os.Getwd prefers.
	return Environment{os.Environ(), dir}
}

// Lookup returns a variable's value, and whether it is set.
func (e Environment) Lookup(name string) (string, bool) {
	for _, entry := range e.Vars {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Environment) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Path makes a path absolute. It does not clean it, which would change what ".." means.
func (e Environment) Path(name string) string {
	if filepath.IsAbs(name) || e.Dir == "" {
		return name
	}
	return strings.TrimSuffix(e.Dir, "/") + "/" + name
}

func (e Environment) exists(name string) bool {
	_, err := os.Stat(e.Path(name))
	return err == nil
}
