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
	manifest, _ := file.Manifest()
	code := ownCode{file, dir, path.Dir(strings.ReplaceAll(mainClass, ".", "/")), manifest.Has("Add-Opens")}
	return slices.ContainsFunc(file.Entries, func(e *jar.Entry) bool {
		name, isClass := jar.ClassName(strings.TrimPrefix(e.Name, dir))
		return isClass && code.holds(name) && code.patches(jar.ReadClass(e))
	})
}

// ownCode is the part of a jar that is the application's own.
type ownCode struct {
	file     *jar.File
	dir, pkg string
	// opens: reflection may reach the JDK's ClassLoader.defineClass. Options that
	// allow that rule linking out by themselves.
	opens bool
}

func (o ownCode) holds(class string) bool {
	return path.Dir(class) == o.pkg || strings.HasPrefix(class, o.pkg+"/")
}

// patches lets class loaders define classes of their own, and others ask them to.
func (o ownCode) patches(content []byte) bool {
	says := func(word string) bool { return bytes.Contains(content, []byte(word)) }
	if slices.ContainsFunc(definers, says) && !isLoader(content) {
		return true
	}
	if !says(defineClass) {
		return false
	}
	uses, _ := jar.UsesOf(content, defineClass)
	if slices.ContainsFunc(uses.Owners, func(owner string) bool { return !o.isLoader(owner) }) {
		return true
	}
	if isLoader(content) {
		return uses.Spelt && (o.opens || says("MethodHandles"))
	}
	return uses.Spelt || len(uses.Owners) == 0
}

// isLoader reports whether a class is a loader of the JDK's or of the application's own.
func (o ownCode) isLoader(class string) bool {
	if strings.HasPrefix(class, "java/") {
		return strings.HasSuffix(class, "ClassLoader")
	}
	return o.holds(class) && isLoader(jar.ReadClass(o.file.Lookup(o.dir+class+".class")))
}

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
