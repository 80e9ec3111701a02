package boot

import (
	"strings"

	"classfs/jar"
)

// Launcher is the kind of Spring Boot launcher that a fat jar names as its Main-Class.
type Launcher string

// Each launcher lies in one package up to Spring Boot 3.1, and in another from 3.2 on.
const (
	NoLauncher         Launcher = "" // A plain war has no launcher.
	JarLauncher        Launcher = "JarLauncher"
	WarLauncher        Launcher = "WarLauncher"
	PropertiesLauncher Launcher = "PropertiesLauncher"
)

// launcherOf returns the launcher that a manifest names. It reports false for any other main class.
func launcherOf(m jar.Manifest) (Launcher, bool) {
	if !m.Has("Main-Class") {
		return NoLauncher, true
	}
	name, ok := strings.CutPrefix(strings.TrimSpace(m.Get("Main-Class")), "org.springframework.boot.loader.")
	l := Launcher(strings.TrimPrefix(name, "launch."))
	return l, ok && (l == JarLauncher || l == WarLauncher || l == PropertiesLauncher)
}

// dir is the folder that holds the class path. The launchers have it built in:
// they do not read Spring-Boot-Classes or Spring-Boot-Lib.
func (l Launcher) dir() string {
	if l == WarLauncher || l == NoLauncher {
		return "WEB-INF/"
	}
	return "BOOT-INF/"
}

func (l Launcher) classesDir() string { return l.dir() + "classes/" }

// isLibrary reports whether the launcher puts this entry on the class path, whatever it holds.
func (l Launcher) isLibrary(e *jar.Entry) bool {
	name, inLib := strings.CutPrefix(e.Name, l.dir()+"lib/")
	if l == NoLauncher { // This is the servlet specification's rule.
		return inLib && strings.HasSuffix(name, ".jar") && !strings.Contains(name, "/")
	}
	return !e.IsDir() && (inLib || l == WarLauncher && strings.HasPrefix(e.Name, "WEB-INF/lib-provided/"))
}
