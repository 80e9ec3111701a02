package builder

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"classfs/jar"
)

const defineClass = "defineClass"

// definers holds what a class file says when it attaches an agent, or has a
// library do that or define classes from bytes.
var definers = []string{
	"javassist/CtClass", "ClassLoadingStrategy", "ClassInjector",
	"java/lang/instrument/", "com/sun/tools/attach/", "ByteBuddyAgent", "RuntimeAttach", "Attacher",
}

// agentClass is loaded when an agent starts, also one that no option names.
const agentClass = "sun/instrument/InstrumentationImpl"

// PatchesClasses reports whether an application's own code, that in and below
// its main class's package, may define a class in the place of a jar's. Linked
// classes are all loaded before main, so that would fail or come too late.
// The file's classes lie in dir, which is empty or ends in a slash.
func PatchesClasses(file *jar.File, dir, mainClass string) bool {
	own := path.Dir(strings.ReplaceAll(mainClass, ".", "/"))
	isOwn := func(name string) bool {
		return path.Dir(name) == own || strings.HasPrefix(name, own+"/")
	}
	return slices.ContainsFunc(file.Entries, func(e *jar.Entry) bool {
		name, isClass := jar.ClassName(strings.TrimPrefix(e.Name, dir))
		if !isClass || !isOwn(name) {
			return false
		}
		content := readClass(e)
		says := func(word string) bool { return bytes.Contains(content, []byte(word)) }
		patches := slices.ContainsFunc(definers, says) || says(defineClass) && !asksOwnLoader(file, dir, content)
		return patches && !isLoader(content)
	})
}

// asksOwnLoader reports whether a class defines classes only through class loaders of its jar.
func asksOwnLoader(file *jar.File, dir string, class []byte) bool {
	uses, _ := jar.UsesOf(class, defineClass)
	return len(uses.Owners) > 0 && !uses.Spelt && !slices.ContainsFunc(uses.Owners, func(owner string) bool {
		return !isLoader(readClass(file.Lookup(dir + owner + ".class")))
	})
}

// isLoader reports whether a class is a class loader, which defines classes of its own.
func isLoader(content []byte) bool {
	class, _ := jar.ParseClass(content)
	return strings.HasSuffix(class.Super, "ClassLoader")
}

func (x *build) patchesClasses() bool {
	return slices.ContainsFunc(x.jars, func(path string) bool {
		file, err := jar.OpenFile(path)
		if err != nil {
			return false // nor will the JVM load from it
		}
		defer file.Close()
		return PatchesClasses(file.File, "", x.Main)
	})
}
