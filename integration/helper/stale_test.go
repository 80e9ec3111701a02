package helper

import (
	"os"
	"testing"

	"classfs/jar/jartest"
)

// A change is a way for the files behind a class path to become other files.
type change struct {
	name, classPath string
	prepare, apply  func(runner)
}

var changes = []change{
	{
		"jar rewritten with its old size and time", "a.jar",
		func(r runner) { r.saveJar("a.jar", "v1") },
		func(r runner) {
			info, err := os.Stat(r.Path("a.jar"))
			r.Must(err)
			r.saveJar("a.jar", "v2")
			r.Must(os.Chtimes(r.Path("a.jar"), info.ModTime(), info.ModTime()))
		},
	},
	{
		"file edited deep in a folder", "dir%20%c3%a9",
		func(r runner) { r.save("dir é/a/b/C.class", []byte("v1")) },
		func(r runner) { r.save("dir é/a/b/C.class", []byte("v2")) },
	},
	{
		"link pointed at an older jar", "current/a.jar",
		func(r runner) {
			r.saveJar("v2/a.jar", "v2")
			r.saveJar("v1/a.jar", "v1")
			r.Must(os.Symlink("v1", r.Path("current")))
		},
		func(r runner) {
			r.Must(os.Remove(r.Path("current")))
			r.Must(os.Symlink("v2", r.Path("current")))
		},
	},
	{
		"missing jar appears", "first.jar:a.jar",
		func(r runner) { r.saveJar("a.jar", "v1") },
		func(r runner) { r.saveJar("first.jar", "v2") },
	},
	{"jar of a manifest rewritten", "app/a.jar", saveListingJar, func(r runner) { r.saveJar("app/b.jar", "v2") }},
	{"jar of a manifest removed", "app/a.jar", saveListingJar, func(r runner) { r.Must(os.Remove(r.Path("app/b.jar"))) }},
}

func saveListingJar(r runner) {
	r.saveJar("app/b.jar", "v1")
	r.saveJar("app/a.jar", "", jartest.Manifest("Class-Path: b.jar"))
}

func TestBytesOfOlderFilesAreNeitherServedNorStored(t *testing.T) {
	t.Parallel()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			r := mountedRunner(t)
			c.prepare(r)
			register := "path " + c.classPath + "; register; "
			r.expect(register+"store A old; flush", "")
			r.during(register+"find A; pause; store B old; flush", "old", func() { c.apply(r) })
			r.save("later", nil)
			r.expect(register+"find A; find B; store C new; flush; register; find A; find B; find C", "miss miss miss miss new")
		})
	}
}

func TestAJarThatChangedSinceTheJVMStartedIsNotStoredFrom(t *testing.T) {
	r := mountedRunner(t).with("CLASSFS_LOG=log")
	r.saveJar("a.jar", "v1")
	// The JVM may have opened the old jar before the loader registered.
	r.during("pause; path a.jar; register; store A old; token t; register; store B kept; flush", "", func() { r.saveJar("a.jar", "v2") })
	r.expect("path a.jar; register; find A; token t; register; find B", "miss kept")
	r.WantContains(r.Read("log"), "a.jar: its class path has changed")
}

func TestCollectionDropsOnlyWhatIsStale(t *testing.T) {
	r := mountedRunner(t)
	r.saveJar("a.jar", "v1")
	r.saveJar("b.jar", "v1")
	r.expect("path a.jar; register; store A a; path b.jar; register; store A b; token t; register; store A t; flush", "")
	r.saveJar("a.jar", "v2")
	r.Run("gc")
	r.WantEqual("classpaths", len(r.Classpaths()), 2)
	r.expect("url file:"+r.Path("b.jar")+"; register; find A; token t; register; find A", "b t")
}
