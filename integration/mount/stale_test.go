package mount_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"classfs/jar/jartest"
)

func (w mountPoint) wantStale(when, want string, paths ...string) {
	w.T.Helper()
	for _, path := range paths {
		w.WantEqual(when+": "+path, w.xattr(path, "stale"), want)
	}
}

// recompiled returns the entries with the class C0 changed.
func recompiled(entries []jartest.Entry) []jartest.Entry {
	for i, e := range entries {
		if e.Name == "app/C0.class" {
			entries[i].Body = strings.Replace(e.Body, "Main.java", "Next.java", 1)
		}
	}
	return entries
}

func TestStalenessFollowsTheSource(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	version, jar := w.only("versions/*"), w.only("jars/*/app.jar")
	same, changing := w.only("rom/app/Main/*"), w.only("rom/app/C0/*")
	all := []string{"classpaths/app", version, version + "/classes/app/C0.class", jar, jar + "!/app/Main.class", same, changing}
	w.wantStale("added", "0", all...)

	before, recorded := w.Stats(), w.xattr(version, "mtime")
	touched := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	w.Must(os.Chtimes(w.Path("app.jar"), touched, touched))
	w.wantStale("touched", "1", all...)
	w.wantStale("asked again, which must not reload", "1", all...)
	w.WantEqual("the mtime as recorded", w.xattr("classpaths/app", "mtime"), recorded)

	w.WantEqual("the version after a reload", w.resolve("classpaths/app/classes"), version+"/classes")
	w.wantStale("reloaded", "0", all...)
	w.WantEqual("the new mtime", w.xattr(version, "mtime"), "2001-02-03T04:05:06Z")
	w.WantEqual("bytes of ROM classes", w.Stats().ROMBytes, before.ROMBytes)

	old := w.read(changing)
	w.WriteJar("app.jar", recompiled(app(t))...)
	w.wantStale("rebuilt", "1", all...)
	if w.read("classpaths/app/classes/app/C0.class") == old {
		t.Error("the old class is served")
	}
	w.wantStale("the new version", "0", "classpaths/app", "classpaths/app/classes/app/C0.class", same)
	w.wantStale("the old version", "1", version, jar, changing)
	w.WantEqual("the old version's class", w.read(version+"/classes/app/C0.class"), old)
	w.WantEqual("ROM classes", w.Stats().ROMClasses, before.ROMClasses+1)

	w.Must(os.Remove(w.Path("app.jar")))
	w.wantStale("gone", "1", "classpaths/app", same)
	for _, link := range []string{"args", "classes", "classpath", "entries"} {
		if w.exists("classpaths/app/" + link) {
			t.Errorf("%s is served without a source", link)
		}
	}
}

func TestAHalfWrittenSourceServesNoOldCode(t *testing.T) {
	t.Parallel()
	w := mounted(t, jartest.File("text", "one"))
	const text = "classpaths/app/classes/text"
	w.WantEqual("content", w.read(text), "one")
	w.Must(os.Truncate(w.Path("app.jar"), 20))
	if got, err := os.ReadFile(w.at(text)); !errors.Is(err, syscall.EIO) {
		t.Errorf("read %q, %v; want EIO", got, err)
	}
	w.WriteJar("app.jar", jartest.File("text", "two"))
	w.WantEqual("content once it is whole", w.read(text), "two")
}

func TestAKeptClasspathOutlivesItsSource(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	w.Run("add", w.Cache, w.WriteJar("app.jar", jartest.File("text", "kept")), "--keep")
	w.Mount()
	w.Must(os.Remove(w.Path("app.jar")))
	w.WantEqual("content", w.read("classpaths/app/classes/text"), "kept")
}

func TestAFolderThatHoldsTheMountIsServedWithoutIt(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	w.mnt = w.Path("project", "mnt")
	text := jartest.Save(t, w.Path("project", "text"), []byte("one"))
	w.Run("add", w.Cache, filepath.Dir(text))
	w.Run("mount", w.Cache, w.mnt)
	w.WantEqual("content", w.read("classpaths/project/classes/text"), "one")
	jartest.Save(t, text, []byte("two"))
	w.WantEqual("content after an edit", w.read("classpaths/project/classes/text"), "two")
	w.WantEqual("the mount point", w.list("classpaths/project/classes/mnt"), "")
}

func TestASourceOnTheMountIsFollowed(t *testing.T) {
	t.Parallel()
	w := mounted(t, jartest.File("text", "one"))
	w.Run("add", w.Cache, w.at("classpaths/app/entries/000-app.jar"), "--name", "jar")
	w.Run("add", w.Cache, w.at("classpaths/app/classes"), "--name", "folder")
	w.WriteJar("app.jar", jartest.File("text", "two"))
	for _, name := range []string{"jar", "folder"} {
		w.WantEqual(name, w.read("classpaths/"+name+"/classes/text"), "two")
	}
}

func TestAClasspathThatIsItsOwnSourceStaysAsItIs(t *testing.T) {
	t.Parallel()
	w := mounted(t, jartest.File("text", "one"))
	w.Run("add", w.Cache, w.at("classpaths/app/classes"), "--name", "app")
	w.read("classpaths/app/args")
	w.WantEqual("content", w.read("classpaths/app/classes/text"), "one")
}
