package builder

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"classfs/jar"
	"classfs/vmshim/classlist"
)

// Linked classes are all loaded before main. That is the same as loading them on
// demand only if nothing defines one of them first or watches it load. Code can do
// either only through a few methods of the JDK, whichever library calls them.

// agentClass is loaded when an agent starts, also one that no option names.
const agentClass = "sun/instrument/InstrumentationImpl"

// attachesAgent reports whether a class names a way to load an agent into a running JVM.
func attachesAgent(class []byte) bool {
	// A method's name is a constant of its own. Messages that mention one, as AspectJ's does, do not count.
	names := func(method string) bool {
		const utf8Tag = 1
		return bytes.Contains(class, append([]byte{utf8Tag, 0, byte(len(method))}, method...))
	}
	return slices.ContainsFunc([]string{"loadAgent", "loadAgentLibrary", "loadAgentPath", "jvmtiAgentLoad"}, names) ||
		bytes.Contains(class, []byte("JVMTI.agent_load"))
}

// definesClasses reports whether a class may define one in a loader other than itself.
func definesClasses(class []byte) bool {
	const method = "defineClass"
	if !bytes.Contains(class, []byte(method)) {
		return false
	}
	// ClassLoader.defineClass is protected, and libraries are scanned themselves, so only the JDK's public ways count.
	isOpenToAll := func(owner string) bool {
		return strings.HasPrefix(owner, "java/lang/invoke/") || strings.HasPrefix(owner, "sun/") || strings.HasPrefix(owner, "jdk/")
	}
	uses, _ := jar.UsesOf(class, method)
	return uses.InString || slices.ContainsFunc(uses.Owners, isOpenToAll)
}

// anyClass reports whether a class in one of the jars, or in a jar that it holds, matches.
func anyClass(paths []string, match func(class []byte) bool) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		file, err := jar.OpenFile(path)
		if err != nil {
			return true // There is no telling.
		}
		defer file.Close()
		return anyClassIn(file.File, match, true)
	})
}

func anyClassIn(file *jar.File, match func(class []byte) bool, mayNest bool) bool {
	return slices.ContainsFunc(file.Entries, func(e *jar.Entry) bool {
		if !mayNest || !strings.HasSuffix(e.Name, ".jar") {
			return strings.HasSuffix(e.Name, ".class") && match(jar.ReadClass(e))
		}
		content, err := e.ReadAll(64 << 20)
		if err != nil {
			return true
		}
		nested, err := jar.Open(bytes.NewReader(content), int64(len(content)))
		return err == nil && anyClassIn(nested, match, false)
	})
}

// checkAgents decides, from the classes that runs have loaded, what an agent or a
// library that defines classes rules out.
func (x *build) checkAgents(list *classlist.List) error {
	// These are the jars whose code a run may execute, as far as we know them.
	code := slices.Concat(x.classPath.jars, list.Sources())
	if x.spec.IsFat() {
		code = append(code, x.spec.Jars[0].Real)
	}
	fit, hasAgent := x.spec.Fit, list.Has(agentClass)
	if fit.NoDefaultArchive && (hasAgent || anyClass(code, attachesAgent)) {
		return errors.New("it may attach an agent, which could make the JVM print a warning about sharing that plain java does not print here")
	}
	x.omitsVersioned = fit.OmitsVersioned || hasAgent && !x.jdk.AgentsSeeVersions
	x.linkable = fit.Linkable && !hasAgent && (x.job.Profile != "" || list.HasConstants()) && x.classPath.mayLink(code)
	return nil
}

// mayLink reports whether every jar of code shows that linking is safe. Where only the JDK's
// classes are linked, as under a fat jar, no application can define one of them.
func (c classPath) mayLink(code []string) bool {
	if c.partial { // The rest of the class path can change unseen.
		return false
	}
	return !anyClass(code, func(class []byte) bool { return attachesAgent(class) || len(c.jars) > 0 && definesClasses(class) })
}
