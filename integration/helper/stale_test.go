package helper

import (
	"os"
	"strings"
	"testing"

	"classfs/jar/jartest"
)

// A change is a way for the files behind a class path to become other files.
type change struct {
	name, classPath string
	prepare, apply  func(lab)
}

var changes = []change{
	{
		"jar rewritten with its old size and time", "a.jar",
		func(l lab) { l.saveJar("a.jar", "v1") },
		func(l lab) {
			info, err := os.Stat(l.Path("a.jar"))
			l.check(err)
			l.saveJar("a.jar", "v2")
			l.check(os.Chtimes(l.Path("a.jar"), info.ModTime(), info.ModTime()))
		},
	},
	{
		"file edited deep in a folder", "dir%20%c3%a9",
		func(l lab) { l.save("dir é/a/b/C.class", []byte("v1")) },
		func(l lab) { l.save("dir é/a/b/C.class", []byte("v2")) },
	},
	{
		"link pointed at an older jar", "current/a.jar",
		func(l lab) {
			l.saveJar("v2/a.jar", "v2")
			l.saveJar("v1/a.jar", "v1")
			l.check(os.Symlink("v1", l.Path("current")))
		},
		func(l lab) {
			l.check(os.Remove(l.Path("current")))
			l.check(os.Symlink("v2", l.Path("current")))
		},
	},
	{
		"missing jar appears", "first.jar:a.jar",
		func(l lab) { l.saveJar("a.jar", "v1") },
		func(l lab) { l.saveJar("first.jar", "v2") },
	},
	{"jar of a manifest rewritten", "app/a.jar", saveListingJar, func(l lab) { l.saveJar("app/b.jar", "v2") }},
	{"jar of a manifest removed", "app/a.jar", saveListingJar, func(l lab) { l.check(os.Remove(l.Path("app/b.jar"))) }},
}

func saveListingJar(l lab) {
	l.saveJar("app/b.jar", "v1")
	l.saveJar("app/a.jar", "", jartest.Manifest("Class-Path: b.jar"))
}

func TestBytesOfOlderFilesAreNeitherServedNorStored(t *testing.T) {
	t.Parallel()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			l := mountedLab(t)
			c.prepare(l)
			register := "path " + c.classPath + "; register; "
			l.expect(register+"store A old; flush", "")
			l.during(register+"find A; pause; store B old; flush", "old", func(*os.Process) { c.apply(l) })
			l.save("later", nil)
			l.expect(register+"find A; find B; store C new; flush; register; find A; find B; find C", "miss miss miss miss new")
		})
	}
}

func TestAJarThatChangedSinceTheJVMStartedIsNotStoredFrom(t *testing.T) {
	l := mountedLab(t).with("CLASSFS_LOG=log")
	l.saveJar("a.jar", "v1")
	// The JVM may have opened the old jar before the loader registered.
	l.during("pause; path a.jar; register; store A old; token t; register; store B kept; flush", "", func(*os.Process) { l.saveJar("a.jar", "v2") })
	l.expect("path a.jar; register; find A; token t; register; find B", "miss kept")
	if log, _ := os.ReadFile(l.Path("log")); !strings.Contains(string(log), "a.jar: its class path has changed") {
		t.Errorf("the log is %q, want the reason", log)
	}
}

func TestCollectionDropsOnlyWhatIsStale(t *testing.T) {
	l := mountedLab(t)
	l.saveJar("a.jar", "v1")
	l.saveJar("b.jar", "v1")
	l.expect("path a.jar; register; store A a; path b.jar; register; store A b; token t; register; store A t; flush", "")
	l.saveJar("a.jar", "v2")
	l.Run("gc")
	l.expectClasspaths(2)
	l.expect("url file:"+l.Path("b.jar")+"; register; find A; token t; register; find A", "b t")
}
