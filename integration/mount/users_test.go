package mount_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
	"classfs/jar/jartest"
)

// The user nobody, since fusermount3 wants one that has a name, and somebody else.
const nobody, stranger = 65534, 65533

// ownedByNobody returns a mount point in a workspace that belongs to nobody and that all users can enter.
func ownedByNobody(t *testing.T) mountPoint {
	t.Helper()
	harness.NeedRoot(t)
	w := unmounted(t)
	w.Workspace = w.WithOwnBinary()
	w.Must(os.Chown(w.Dir, nobody, nobody))
	return w
}

// as runs a program as the user with this id, in the group of the same id.
func (w mountPoint) as(id uint32, program string, args ...string) harness.Result {
	w.T.Helper()
	cmd := w.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	return w.Exec(cmd)
}

func (w mountPoint) asNobody(program string, args ...string) string {
	w.T.Helper()
	r := w.as(nobody, program, args...)
	if r.Code != 0 {
		w.T.Fatalf("%s %q: %+v", program, args, r)
	}
	return r.Stdout
}

func TestAnOrdinaryUserMountsThroughTheHelper(t *testing.T) {
	t.Parallel()
	w := ownedByNobody(t)
	const odd = " a,b\\c\t\"'#%=ü\xff"
	w.Cache, w.mnt = w.Path("cache"+odd+".cfs"), w.Path("mnt"+odd)
	w.Must(os.Chmod(w.WriteJar("app.jar", jartest.File("text", "one")), 0o644))
	w.asNobody(w.Binary, "add", w.Cache, "app.jar")
	w.asNobody(w.Binary, "mount", w.Cache, w.mnt)
	text := w.at("classpaths/app/classes/text")
	w.WantEqual("content", w.asNobody("cat", text), "one")
	if r := w.as(stranger, "cat", text); r.Code != 1 || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, "Permission denied") {
		t.Errorf("another user got %+v", r)
	}

	server := w.daemon("server")
	w.asNobody(w.Binary, "mount", w.Cache, w.mnt)
	w.killBoth(w.daemon("server", server))
	w.asNobody(w.Binary, "mount", w.Cache, w.mnt)
	w.WantEqual("content after a dead mount", w.asNobody("cat", text), "one")

	w.asNobody(w.Binary, "unmount", w.mnt)
	w.wantGone()
}

func TestWithoutTheHelperMountSaysSo(t *testing.T) {
	t.Parallel()
	w := ownedByNobody(t)
	w.WantFailure(w.with("PATH=/nowhere").as(nobody, w.Binary, "mount", w.Cache, w.mnt), "fusermount3 is not on PATH")
	w.wantGone()
}

func TestOthersGetInAsFarAsTheCacheFileLetsThem(t *testing.T) {
	t.Parallel()
	w := ownedByNobody(t)
	w.add("app", jartest.File("text", "one"))
	w.Mount("--allow-other")
	text := w.resolve("classpaths/app/classes/text")
	readers := func() string {
		var ids []uint32
		for _, id := range []uint32{nobody, stranger} {
			if r := w.as(id, "cat", text); r.Stdout == "one" {
				ids = append(ids, id)
			} else if !strings.Contains(r.Stderr, "Permission denied") {
				t.Fatalf("user %d: %+v", id, r)
			}
		}
		return fmt.Sprint(ids)
	}
	admits := func(ids ...uint32) {
		t.Helper()
		w.Await(fmt.Sprint("the readers to be ", ids), func() bool { return readers() == fmt.Sprint(ids) })
	}
	w.WantEqual("readers of a private cache", readers(), "[]")
	w.Run("share", "--group", fmt.Sprint(nobody))
	admits(nobody)
	w.Run("share", "--public")
	admits(nobody, stranger)
	w.Run("share", "--private")
	admits()
	w.Must(os.Chown(w.Cache, stranger, 0))
	admits(stranger)
}
