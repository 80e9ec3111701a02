package boot

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"classfs/jar"
)

const (
	maxScanned = 64 << 20 // bytes in a class or configuration file
	java25     = 69       // the class file version from which java calls a main that is not public
)

// codeHazard looks for signs that the application asks where or how it was loaded.
// A constant pool holds each name in plain bytes, so a search misses none.
func (l *Layout) codeHazard() (string, error) {
	dir := strings.TrimSuffix(l.Launcher.dir(), "/")
	inSettings := []string{dir, "java.class.path", "sun.java.command"}
	inClasses := append([]string{"getCodeSource", "ApplicationHome", "java/net/URLClassLoader", loaderDir}, inSettings...)
	if l.Launcher == WarLauncher {
		inClasses = append(inClasses, "getRealPath")
	}
	for _, it := range l.classes {
		var signs []string
		switch path.Ext(it.name) {
		case ".class":
			signs = inClasses
		case ".properties", ".yaml", ".yml", ".xml":
			signs = inSettings
		default:
			continue
		}
		b, err := it.entry.ReadAll(maxScanned)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(signs, func(sign string) bool { return bytes.Contains(b, []byte(sign)) }); i >= 0 {
			return fmt.Sprintf("its %s refers to %s", describe(it.name), signs[i]), nil
		}
	}
	return "", nil
}

func describe(name string) string {
	if class, ok := strings.CutSuffix(name, ".class"); ok && strconv.Quote(class) == `"`+class+`"` {
		return "class " + strings.ReplaceAll(class, "/", ".")
	}
	return fmt.Sprintf("file %q", name)
}

// startHazard checks that java and the launcher would call the same method of the start class, which is in e.
func (l *Layout) startHazard(e *jar.Entry) (string, error) {
	// java takes these for options or files, and allows slashes where the launcher does not.
	if e == nil || strings.IndexAny(l.MainClass, "-@") == 0 || strings.Contains(l.MainClass, "/") {
		return fmt.Sprintf("its Start-Class %q is not one of its classes", l.MainClass), nil
	}
	b, err := e.ReadAll(maxScanned)
	if err != nil {
		return "", err
	}
	class, mains, err := jar.ParseMainClass(b)
	if err != nil || class.Name+".class" != classFile(l.MainClass) {
		return fmt.Sprintf("its Start-Class %q is damaged", l.MainClass), nil //nolint:nilerr // java must report it
	}
	if class.Super == "javafx/application/Application" {
		return "its Start-Class is a JavaFX application, which java starts in its own way", nil
	}
	// The launcher calls any static main that the class itself declares; from Spring Boot 4 on, one without parameters too.
	i := slices.IndexFunc(mains, func(m jar.Method) bool { return m.Descriptor == "([Ljava/lang/String;)V" })
	if i < 0 && class.Major >= java25 && l.major() == "4" && class.Super == "java/lang/Object" {
		i = slices.IndexFunc(mains, func(m jar.Method) bool { return m.Descriptor == "()V" })
	}
	if i < 0 || !mains[i].Static || mains[i].Private || !mains[i].Public && class.Major < java25 {
		return fmt.Sprintf("its Start-Class %q declares no public static void main(String[])", l.MainClass), nil
	}
	return "", nil
}
