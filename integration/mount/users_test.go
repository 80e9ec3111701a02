package mount_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/rig"
	"classfs/jar/jartest"
)

// The user nobody, since fusermount3 wants one that has a name, and somebody else.
const nobody, stranger = 65534, 65533

// sharedWorld returns a world that belongs to nobody and that all users can enter.
func sharedWorld(t *testing.T) world {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users; all the other tests now run as an ordinary one")
	}
	w := newWorld(t)
	w.tool("cp", w.Binary, "classfs")
	w.Binary = w.Path("classfs")
	w.tool("chmod", "755", filepath.Dir(w.Dir), w.Dir, w.Binary)
	w.check(os.Chown(w.Dir, nobody, nobody))
	return w
}

// as runs a program as the user with this id, in the group of the same id.
func (w world) as(id uint32, program string, args ...string) rig.Result {
	w.T.Helper()
	cmd := w.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	return w.Exec(cmd)
}

func (w world) asNobody(program string, args ...string) string {
	w.T.Helper()
	r := w.as(nobody, program, args...)
	if r.Code != 0 {
		w.T.Fatalf("%s %q: %+v", program, args, r)
	}
	return r.Stdout
}

func TestAnOrdinaryUserMountsThroughTheHelper(t *testing.T) {
	w := sharedWorld(t)
	const odd = " a,b\\c\t\"'#%=ü\xff"
	w.Cache, w.mnt = w.Path("cache"+odd+".cfs"), w.Path("mnt"+odd)
	w.check(os.Chmod(w.save("app", jartest.File("text", "one")), 0o644))
	w.asNobody(w.Binary, "add", w.Cache, "app.jar")
	w.asNobody(w.Binary, "mount", w.Cache, w.mnt)
	text := w.at("classpaths/app/classes/text")
	w.expect("content", w.asNobody("cat", text), "one")
	w.refused(w.as(stranger, "cat", text), "Permission denied")

	server := w.partner("server")
	w.asNobody(w.Binary, "mount", w.Cache, w.mnt)
	w.killBoth(w.partner("server", server))
	w.asNobody(w.Binary, "mount", w.Cache, w.mnt)
	w.expect("content after a dead mount", w.asNobody("cat", text), "one")

	w.asNobody(w.Binary, "unmount", w.mnt)
	w.expectGone()
}

func TestWithoutTheHelperMountSaysSo(t *testing.T) {
	w := sharedWorld(t)
	w.refused(w.with("PATH=/nowhere").as(nobody, w.Binary, "mount", w.Cache, w.mnt), "fusermount3 is not on PATH")
	w.expectGone()
}

func TestOthersGetInAsFarAsTheCacheFileLetsThem(t *testing.T) {
	w := sharedWorld(t)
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
	w.expect("readers of a private cache", readers(), "[]")
	w.Run("share", "--group", fmt.Sprint(nobody))
	admits(nobody)
	w.Run("share", "--public")
	admits(nobody, stranger)
	w.Run("share", "--private")
	admits()
	w.check(os.Chown(w.Cache, stranger, 0))
	admits(stranger)
}
