package boot

import (
	"fmt"
	"slices"
	"strings"

	"classfs/jar"
)

// Hazard returns "" if running MainClass from the members, with the manifest's module options, is the
// same to the application as java -jar. Otherwise it returns a clause that says why not, such as
// "its class com.x.Y refers to getCodeSource". What java -jar would refuse is a hazard too, so that java
// can give its own error. The caller must check [Launcher.Outside] as well.
func (l *Layout) Hazard() (string, error) {
	for _, check := range []func() string{l.launcherHazard, l.manifestHazard, l.shapeHazard, l.rootHazard} {
		if why := check(); why != "" {
			return why, nil
		}
	}
	if why, err := l.codeHazard(); why != "" || err != nil {
		return why, err
	}
	start := l.file.Lookup(l.Launcher.classesDir() + classFile(l.MainClass))
	for _, e := range l.libraries {
		library, why := l.openLibrary(e)
		if why != "" {
			return fmt.Sprintf("its library %q %s", e.Name, why), nil
		}
		if start == nil {
			start = library.Lookup(classFile(l.MainClass))
		}
	}
	return l.startHazard(start)
}

func classFile(name string) string { return strings.ReplaceAll(name, ".", "/") + ".class" }

// major returns the first part of Spring Boot's version, or "" if the manifest does not say.
func (l *Layout) major() string {
	major, _, _ := strings.Cut(l.manifest.Get("Spring-Boot-Version"), ".")
	return major
}

func (l *Layout) launcherHazard() string {
	switch {
	case l.Launcher == NoLauncher:
		return "it has no Main-Class"
	case l.file.Lookup(classFile(strings.TrimSpace(l.manifest.Get("Main-Class")))) == nil:
		return "it does not hold its launcher"
	case !slices.Contains([]string{"", "2", "3", "4"}, l.major()):
		return "its Spring Boot version is not 2, 3 or 4"
	case l.Launcher != WarLauncher && strings.HasSuffix(strings.ToLower(l.fileName), ".war"):
		return "its name ends in .war, which makes it the document root"
	case l.Launcher == PropertiesLauncher &&
		(l.file.Lookup("loader.properties") != nil || l.file.Lookup("BOOT-INF/classes/loader.properties") != nil):
		return "it holds a loader.properties"
	}
	return ""
}

func (l *Layout) manifestHazard() string {
	// Only java -jar obeys these, or it obeys them relative to the fat jar.
	names := []string{"Class-Path", "Launcher-Agent-Class", "SplashScreen-Image", "JavaFX-Application-Class", "Enable-Final-Field-Mutation"}
	if l.Launcher == PropertiesLauncher {
		names = append(names, "Loader-Path", "Loader-Home", "Loader-Args", "Loader-Main", "Loader-System",
			"Loader-Config-Name", "Loader-Config-Location", "Loader-ClassLoader")
	}
	for _, name := range names {
		if l.manifest.Has(name) && (name != "Class-Path" || strings.TrimSpace(l.manifest.Get(name)) != "") {
			return "its manifest has " + name
		}
	}
	if l.manifest.Has("Enable-Native-Access") && l.manifest.Get("Enable-Native-Access") != "ALL-UNNAMED" {
		return "its manifest has an Enable-Native-Access that java refuses"
	}
	return ""
}

func (l *Layout) shapeHazard() string {
	classesDir := l.Launcher.classesDir()
	if why := l.zipHazard(l.file); why != "" {
		return "it " + why
	}
	switch {
	case l.file.Signed():
		return "it is signed"
	case len(l.strays) > 0:
		return fmt.Sprintf("its library %q is not a jar", l.strays[0].Name)
	case len(l.classes) > 0 && l.file.Lookup(classesDir) == nil:
		return "it has no entry for the folder " + classesDir + ", so its launcher does not search there"
	case len(l.classes) > 0 && l.classesAt > 0:
		return "a library comes before " + classesDir
	case slices.ContainsFunc(l.classes, isManifest):
		return "it has a second manifest in " + classesDir
	case l.manifest.Has("Multi-Release") && slices.ContainsFunc(slices.Concat(l.root, l.classes), func(it item) bool { return isVersioned(it.name) }):
		return "it is a multi-release jar"
	}
	for _, it := range l.classes {
		// Once at the top of a jar, these are more than resources.
		if jar.IsSignature(it.name) || it.name == "META-INF/INDEX.LIST" {
			return fmt.Sprintf("it holds %q", it.entry.Name)
		}
	}
	return ""
}

func (l *Layout) rootHazard() string {
	for _, it := range l.root {
		switch name := it.name; {
		case it.entry.IsDir(), strings.HasPrefix(name, loaderDir), name == "module-info.class":
		case strings.HasSuffix(name, ".class"):
			return fmt.Sprintf("its class file %q lies at the root, where it cannot see the libraries", name)
		case l.Launcher == WarLauncher && !strings.HasPrefix(name, "META-INF/") &&
			name != "WEB-INF/classpath.idx" && name != "WEB-INF/layers.idx":
			// Spring Boot takes the war for its document root only if its own classes come from there.
			return fmt.Sprintf("its document root holds %q", name)
		}
	}
	return ""
}

func isVersioned(name string) bool {
	return jar.IsVersioned(name) && !strings.HasSuffix(name, "/")
}
