package fleet

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"classfs/cache"
	"classfs/integration/harness"
	"classfs/integration/testenv"
)

func TestTrainedArchiveFitsAnyFileTimesButNoOtherContent(t *testing.T) {
	harness.EachJDK(t, []int{17, 11, 21, 25}, func(t *testing.T, feature int) {
		m := newMachine(t, feature)
		jar := plainApp.deploy(t, m.Path("v1", "app.jar"))
		testenv.Must(t, os.Symlink("v1", m.Path("current")))
		testenv.Must(t, os.Chtimes(jar, time.Time{}, time.Unix(0, 0)))
		m.Run("train", "--", "-jar", "current/app.jar")

		m.Tool("touch", "-d", "@86400", jar, "v1/library.jar")
		s := wantHit(m, plainApp, m.Sidecar(), "-Xlog:class+load:file=loaded", "-jar", "current/app.jar")
		wantShared(m, "app.App", "lib.Library")
		m.Tool(m.Java(), "-Xshare:on", "-XX:+VerifySharedSpaces", "-XX:SharedArchiveFile="+s.archive, "-jar", "current/app.jar")

		// The same main jar and the same sizes and times, but another library.
		next := app{version: 1, library: 2}
		for _, dir := range []string{"v2", "v1"} {
			m.Tool("touch", "-d", "@86400", next.deploy(t, m.Path(dir, "app.jar")), dir+"/library.jar")
			m.Tool("ln", "-sfn", dir, "current")
			next.parse(t, m.Try("java", "-jar", "current/app.jar"))
		}
	})
}

func TestArgsOfATrainedArchiveRunNoOldCode(t *testing.T) {
	t.Parallel()
	m := newMachine(t, 17)
	jar := plainApp.deploy(t, m.Path("app.jar"))
	m.Tool("touch", "-d", "@86400", jar, "library.jar")
	m.Run("train", "--", "-jar", jar)
	m.Run("gc")
	m.Run("verify")
	args, _ := filepath.Glob(m.Mount() + "/aot/*/args")
	byHand := func(a app) start { return a.parse(t, m.Exec(m.Command(m.Java(), "@"+args[0]))) }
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
		m := newMachine(t, 17).With("CLASSFS_MOUNT=off")
		mount := m.Mount()
		testenv.Must(t, os.Mkdir(m.Path("image"), 0o755))
		for edition := 1; edition <= 2; edition++ {
			a := app{fat, edition, edition}
			a.deploy(t, m.Path("files", "app.jar"))
			m.Tool("mksquashfs", "files", "files.squashfs", "-noappend", "-all-time", "0")
			m.Tool("squashfuse", "files.squashfs", "image")
			func() {
				defer m.Tool("fusermount3", "-uz", "image")
				if edition > 1 {
					a.parse(t, m.Exec(m.Command(m.Java(), "@"+mount+"/classpaths/app/args")))
				}
				a.parse(t, m.Try("java", "-jar", "image/app.jar"))
				m.Run("prepare", "--", "-jar", "image/app.jar")
				wantHit(m, a, m.Sidecar(), "-jar", "image/app.jar")
				if derive(m, m.Path("image", "app.jar")) == nil {
					t.Error("a class loader's entries were stored, though nothing would outdate them")
				}
				testenv.Must(t, derive(m, m.Path("files.squashfs")))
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
	testenv.Must(t, os.Mkdir(m.Path("image"), 0o755))
	for _, want := range []string{"one", "two"} {
		m.Write("files/app/edition", want)
		m.Tool("mksquashfs", "files", "files.squashfs", "-noappend", "-all-time", "0")
		m.Tool("squashfuse", "files.squashfs", "image")
		if want == "one" {
			m.Run("add", m.Cache, "image/app")
		}
		got, err := os.ReadFile(mount + "/classpaths/app/classes/edition")
		m.Tool("fusermount3", "-uz", "image")
		if string(got) != want {
			t.Errorf("the mount shows %q (%v), want %q", got, err, want)
		}
	}
}

// derive stores what a class loader made of the file at path.
func derive(m *harness.Workspace, path string) error {
	c, err := cache.Open(m.Cache)
	m.Must(err)
	defer c.Close()
	return c.Derive(m.T.Context(), cache.Derivation{
		Name: "woven", Paths: []string{path}, Sources: []cache.Source{cache.Inspect(path)}, Entries: map[string][]byte{"a": {1}},
	})
}
