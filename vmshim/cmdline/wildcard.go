package cmdline

import (
	"os"
	"strings"
	"syscall"
)

// expandWildcards replaces each DIR/* of a class path by the jars in DIR. One that matches nothing,
// or is itself the name of a file, stays.
func (e Environment) expandWildcards(classPath string) string {
	elements := strings.Split(classPath, ":")
	for i, element := range elements {
		if element != "*" && !strings.HasSuffix(element, "/*") || e.exists(element) {
			continue
		}
		if jars := e.jarsIn(strings.TrimSuffix(element, "*")); len(jars) > 0 {
			elements[i] = strings.Join(jars, ":")
		}
	}
	return strings.Join(elements, ":")
}

// jarsIn lists the jars in dir, which is empty or ends in a slash. Like the launcher it goes by
// name alone, keeps the directory's own order, and takes an unreadable directory for an empty one.
func (e Environment) jarsIn(dir string) []string {
	f, err := os.OpenFile(e.Path(dir+"."), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	var jars []string
	for _, name := range names {
		if (strings.HasSuffix(name, ".jar") || strings.HasSuffix(name, ".JAR")) && !strings.Contains(name, ":") {
			jars = append(jars, dir+name)
		}
	}
	return jars
}
