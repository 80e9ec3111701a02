package builder

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"classfs/jar"
)

// definers holds what a class file says when it defines classes from bytes, or
// has a library do it.
var definers = [][]byte{[]byte("\x00\x0bdefineClass"), []byte("javassist/CtClass"), []byte("ClassLoadingStrategy"), []byte("ClassInjector")}

// patchesClasses reports whether the application's own code, that in and below
// its main class's package, may define a class in the place of a jar's. Linked
// classes are all loaded before main, so that would fail with a LinkageError.
func (x *build) patchesClasses() bool {
	own := path.Dir(strings.ReplaceAll(x.Main, ".", "/")) + "/"
	return slices.ContainsFunc(x.jars, func(jarPath string) bool {
		file, err := jar.OpenFile(jarPath)
		if err != nil {
			return false // nor will the JVM load from it
		}
		defer file.Close()
		return slices.ContainsFunc(file.Entries, func(e *jar.Entry) bool {
			name, isClass := jar.ClassName(e.Name)
			if !isClass || !strings.HasPrefix(name, own) && path.Dir(name)+"/" != own {
				return false
			}
			content, _ := e.ReadAll(16 << 20)
			return slices.ContainsFunc(definers, func(word []byte) bool { return bytes.Contains(content, word) })
		})
	})
}
