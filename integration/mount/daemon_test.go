package mount_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"classfs/cache/mounts"
	"classfs/integration/rig"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func (w world) isMounted() bool {
	all, err := mounts.All()
	w.check(err)
	return slices.ContainsFunc(all, func(m mounts.Mount) bool { return m.Dir == w.mnt })
}

func (w world) expectGone() {
	w.T.Helper()
	if w.isMounted() {
		w.T.Error("still mounted")
	}
	w.Await("the server and the keeper to end", func() bool { return len(w.Helpers()) == 0 })
}

func TestUnmountRefusesAndNamesTheProcess(t *testing.T) {
	w := mounted(t, app(t)...)
	vm := w.startApp(java(t, 17))
	w.refused(w.Try("unmount", w.mnt), fmt.Sprintf("java (pid %d)", vm.PID))
	vm.load(0)
	vm.end()
	w.Run("unmount", w.mnt)
	w.expectGone()
	w.refused(w.Try("unmount", w.mnt), "no cache is mounted here")
}

func TestMountRefusesWhatCannotWork(t *testing.T) {
	w := mounted(t, jartest.File("text", "one"))
	w.refused(w.Try("mount", "./other.cfs", w.mnt), "is mounted here already")
	w.refused(w.Try("mount", w.Cache, w.mnt, "--allow-other"), "without --allow-other")
	w.refused(w.Try("mount", w.Cache, "cache"), "would hide the cache")
	w.refused(w.Try("mount", w.Cache, "a:b"), "java cannot take")
	w.refused(w.Try("mount", w.Cache, "app.jar"), "not a directory")
	w.expect("content", w.read("classpaths/app/classes/text"), "one")
}

func TestSIGTERMEndsAForegroundMountOnceItIsFree(t *testing.T) {
	w := newWorld(t)
	w.add("app", app(t)...)
	cmd := w.Command(w.Binary, "mount", "-f", w.Cache, w.mnt)
	log, err := cmd.StderrPipe()
	w.check(err)
	w.check(cmd.Start())
	w.Await("the mount", w.isMounted)
	vm := w.startApp(java(t, 17))

	w.check(cmd.Process.Signal(syscall.SIGTERM))
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "waiting to unmount"); {
		if !lines.Scan() {
			t.Fatal("the log does not say that it waits")
		}
	}
	vm.load(0)
	vm.end()
	w.check(cmd.Wait())
	w.expectGone()
}

func TestNothingOfTheCallerIsKept(t *testing.T) {
	w := newWorld(t)
	ours, theirs, err := os.Pipe()
	w.check(err)
	defer ours.Close()
	cmd := w.Command(w.Binary, "mount", w.Cache, w.mnt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	cmd.ExtraFiles = slices.Repeat([]*os.File{theirs}, 8)
	w.check(cmd.Run())
	w.check(theirs.Close())
	w.check(ours.SetReadDeadline(time.Now().Add(time.Minute)))
	output, err := io.ReadAll(ours) // ends once nobody holds the other end
	w.check(err)
	w.expect("output", string(output), "")
	for _, role := range []string{"server", "keeper"} {
		w.expect("the "+role+"'s folder", w.partner(role).Held()[0], "/")
	}
}

func TestWithoutTheDeviceMountSaysSoAndTheLauncherWorks(t *testing.T) {
	w := newWorld(t).with("CLASSFS_VM="+testenv.JDK(t, 17), "CLASSFS_BUILD=off")
	w.save("app", app(t)...)
	const onlyNull = `mkdir -p dev && touch dev/null && mount --bind /dev/null dev/null && mount --rbind dev /dev && exec "$@"`
	without := func(args ...string) rig.Result {
		return w.Exec(w.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", onlyNull, "sh"}, args...)...))
	}
	if r := without("true"); r.Code != 0 {
		t.Skipf("no mount namespace to be had: %s", r.Stderr)
	}
	w.refused(without(w.Binary, "mount", w.Cache, w.mnt), "there is no /dev/fuse")
	if r := without(w.Binary, "java", "-jar", "app.jar"); r != (rig.Result{Stdout: "hello\n"}) {
		t.Errorf("the launcher: %+v", r)
	}
}
