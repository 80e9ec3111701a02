package fleet

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"classfs/cache"
	"classfs/integration/testenv"
)

func TestTrainedArchiveFitsAnyFileTimesButNoOtherContent(t *testing.T) {
	eachJDK(t, []int{11, 17, 21, 25}, func(t *testing.T, feature int) {
		m := newMachine(t, feature)
		jar := plainApp.deploy(t, m.Path("v1", "app.jar"))
		must(t, os.Symlink("v1", m.Path("current")))
		must(t, os.Chtimes(jar, time.Time{}, time.Unix(0, 0)))
		m.Run("train", "--", "-jar", "current/app.jar")

		m.tool("touch", "-d", "@86400", jar, "v1/library.jar")
		s := m.wantHit(plainApp, m.sidecar(), "-Xlog:class+load:file=loaded", "-jar", "current/app.jar")
		m.wantShared("app.App", "lib.Library")
		m.tool(testenv.JDK(t, feature)+"/bin/java", "-Xshare:on", "-XX:+VerifySharedSpaces", "-XX:SharedArchiveFile="+s.archive, "-jar", "current/app.jar")

		// The same main jar and the same sizes and times, but another library.
		next := app{version: 1, library: 2}
		for _, dir := range []string{"v2", "v1"} {
			m.tool("touch", "-d", "@86400", next.deploy(t, m.Path(dir, "app.jar")), dir+"/library.jar")
			m.tool("ln", "-sfn", dir, "current")
			next.parse(t, m.Try("java", "-jar", "current/app.jar"))
		}
	})
}

func TestArgsOfATrainedArchiveRunNoOldCode(t *testing.T) {
	t.Parallel()
	m := newMachine(t, 17)
	jar := plainApp.deploy(t, m.Path("app.jar"))
	m.tool("touch", "-d", "@86400", jar, "library.jar")
	m.Run("train", "--", "-jar", jar)
	m.Run("gc")
	m.Run("verify")
	args, _ := filepath.Glob(m.Mount() + "/aot/*/args")
	byHand := func(a app) start { return a.parse(t, m.Exec(m.Command(testenv.JDK(t, 17)+"/bin/java", "@"+args[0]))) }
	if byHand(plainApp).archive == "none" {
		t.Errorf("%s uses no archive", args[0])
	}
	next := app{version: 2, library: 1}
	next.deploy(t, jar)
	byHand(next)
}

func TestImageThatDiffersOnlyInContentRunsNoOldCode(t *testing.T) {
	t.Parallel()
	testenv.FUSE(t)
	testenv.Tools(t, "mksquashfs", "squashfuse")
	for _, fat := range []bool{false, true} {
		m := machine{newMachine(t, 17).With("CLASSFS_MOUNT=off")}
		mount := m.Mount()
		must(t, os.Mkdir(m.Path("image"), 0o755))
		for edition := 1; edition <= 2; edition++ {
			a := app{fat, edition, edition}
			a.deploy(t, m.Path("files", "app.jar"))
			m.tool("mksquashfs", "files", "files.squashfs", "-noappend", "-all-time", "0")
			m.tool("squashfuse", "files.squashfs", "image")
			func() {
				defer m.tool("fusermount3", "-uz", "image")
				if edition > 1 {
					a.parse(t, m.Exec(m.Command(testenv.JDK(t, 17)+"/bin/java", "@"+mount+"/classpaths/app/args")))
				}
				a.parse(t, m.Try("java", "-jar", "image/app.jar"))
				m.Run("prepare", "--", "-jar", "image/app.jar")
				m.wantHit(a, m.sidecar(), "-jar", "image/app.jar")
				if m.derive(m.Path("image", "app.jar")) == nil {
					t.Error("a class loader's entries were stored, though nothing would outdate them")
				}
				must(t, m.derive(m.Path("files.squashfs")))
			}()
		}
	}
}

func TestFolderInAnImageIsServedAsItIsNow(t *testing.T) {
	t.Parallel()
	testenv.FUSE(t)
	testenv.Tools(t, "mksquashfs", "squashfuse")
	m := newMachine(t, 17)
	mount := m.Mount()
	must(t, os.Mkdir(m.Path("image"), 0o755))
	must(t, os.MkdirAll(m.Path("files", "app"), 0o755))
	for _, want := range []string{"one", "two"} {
		must(t, os.WriteFile(m.Path("files", "app", "edition"), []byte(want), 0o644))
		m.tool("mksquashfs", "files", "files.squashfs", "-noappend", "-all-time", "0")
		m.tool("squashfuse", "files.squashfs", "image")
		if want == "one" {
			m.Run("add", m.Cache, "image/app")
		}
		got, err := os.ReadFile(mount + "/classpaths/app/classes/edition")
		m.tool("fusermount3", "-uz", "image")
		if string(got) != want {
			t.Errorf("the mount shows %q (%v), want %q", got, err, want)
		}
	}
}

// derive stores what a class loader made of the file at path.
func (m machine) derive(path string) error {
	c, err := cache.Open(m.Cache)
	must(m.T, err)
	defer c.Close()
	return c.Derive(m.T.Context(), cache.Derivation{
		Name: "woven", Paths: []string{path}, Sources: []cache.Source{cache.Inspect(path)}, Entries: map[string][]byte{"a": {1}},
	})
}
