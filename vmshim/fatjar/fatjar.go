// Package fatjar makes Spring Boot's own class loader fast. The command stays
// java -jar, and the launcher, the loader and its URLs stay Spring Boot's. Only
// the look-ups go to two mapped files: an index of the jar's entries, and the ROM,
// which holds the classes that runs have loaded, uncompressed.
//
// The code that runs in the JVM is in the folder java.
package fatjar

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"classfs/jar"
	"classfs/jar/boot"
	"classfs/vmshim/jdk"
)

// A Jar is a fat jar whose look-ups can go to an index, as one JDK release sees it.
type Jar struct {
	// Launcher is its Main-Class, and StartClass the application's, if the manifest names it.
	Launcher, StartClass string

	file    *jar.File
	members []member
	feature int
	// readsVersions says that its loader knows multi-release jars, as all do from Spring Boot 2.1 on.
	readsVersions bool
	// mayShowMetaInf says that its loader may find the root's META-INF among the classes, as that of 3.2.0 does.
	mayShowMetaInf bool
}

// Unsupported is a clause that says why a fat jar is left wholly to its own launcher.
type Unsupported string //nolint:errname // it explains a choice; nothing failed

func (u Unsupported) Error() string { return string(u) }

// Open returns nil if file is no Spring Boot fat jar. Its error is [Unsupported].
func Open(file *jar.File, feature int) (*Jar, error) {
	layout, _ := boot.ReadLayout(file, "") // java reports a bad manifest itself
	if layout == nil || layout.Launcher == boot.NoLauncher {
		return nil, nil
	}
	manifest, _ := file.Manifest() // ReadLayout has read it
	j := &Jar{Launcher: strings.TrimSpace(manifest.Get("Main-Class")), StartClass: layout.MainClass, file: file, feature: feature}
	for _, m := range layout.Members {
		if m.Path != "" && !strings.Contains(m.Path, "\n") {
			j.members = append(j.members, newMember(file, m))
		}
	}
	switch {
	case file.Irregular:
		return nil, Unsupported("it is an irregular zip file, which Spring Boot and the JDK may read differently")
	case len(j.members) > math.MaxUint16:
		return nil, Unsupported(fmt.Sprintf("it has more than %d libraries", math.MaxUint16))
	}
	if launcher, err := jar.ParseClass(jar.ReadClass(file.Lookup(classFile(j.Launcher)))); err != nil || !jdk.Runs(feature, launcher.Major) {
		return nil, Unsupported("it holds no launcher that this JDK can run")
	}
	isMember := func(name string) bool {
		return slices.ContainsFunc(j.members, func(m member) bool { return m.name == name })
	}
	for _, e := range file.Entries {
		if file.Lookup(e.Name) != e && isMember(e.Name) {
			return nil, Unsupported(fmt.Sprintf("it holds %q twice", e.Name))
		}
	}
	if err := j.checkLoader(); err != nil {
		return nil, err
	}
	return j, nil
}

func classFile(name string) string { return strings.ReplaceAll(name, ".", "/") + ".class" }

const (
	loaderDir     = "org/springframework/boot/loader/"
	classicLoader = loaderDir + "LaunchedURLClassLoader"
	nestedLoader  = loaderDir + "launch/LaunchedClassLoader" // from Spring Boot 3.2 on
	nestedBase    = loaderDir + "net/protocol/jar/JarUrlClassLoader"
)

// LoaderClasses holds the classes that the Java code defines in an edited form.
var LoaderClasses = []string{classicLoader, nestedLoader}

// knownMethods lists all that the loaders of Spring Boot 2.0 to 4.2 declare.
var knownMethods = strings.Fields(`<init> <clinit> clearCache clearJarFiles close connect defineClass definePackage
	definePackageForExploded definePackageIfNecessary definePackageWithOptionalManifest doDefinePackage findResource
	findResources getJarFile getManifest hasEntry isJarUrl isNestedJarUrl isNestedJarUrlFilePart loadClass
	loadClassInLaunchedClassLoader performParallelCapableRegistration tolerateRaceConditionDueToBeingParallelCapable urls`)

// checkLoader refuses a loader that does more than we know of, such as one that
// was altered to decrypt its classes.
func (j *Jar) checkLoader() error {
	classes := []string{nestedLoader, nestedBase}
	j.readsVersions = true
	j.mayShowMetaInf = j.file.Lookup(loaderDir+"zip/ZipContent.class") != nil && j.file.Lookup(loaderDir+"zip/ZipContent$Kind.class") == nil
	if !strings.Contains(j.Launcher, ".launch.") || j.file.Lookup(loaderDir+"launch/Archive.class") == nil {
		classes = []string{classicLoader}
		j.readsVersions = bytes.Contains(jar.ReadClass(j.file.Lookup(loaderDir+"jar/JarFileEntries.class")), []byte("Multi-Release"))
	}
	for _, class := range classes {
		methods, err := jar.MethodsOf(jar.ReadClass(j.file.Lookup(class + ".class")))
		if err != nil {
			return Unsupported("it does not hold Spring Boot's class loader")
		}
		for _, method := range methods {
			isSynthetic := strings.Contains(method, "$")
			if !isSynthetic && !slices.Contains(knownMethods, method) && (class != nestedBase || method != "findClass") {
				return Unsupported(fmt.Sprintf("its class loader has a method %q, which classfs does not know", method))
			}
		}
	}
	return nil
}
