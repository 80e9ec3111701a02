package mount_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"classfs/cache/mounts"
	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func (w mountPoint) isMounted() bool {
	all, err := mounts.All()
	w.Must(err)
	return slices.ContainsFunc(all, func(m mounts.Mount) bool { return m.Dir == w.mnt })
}

func (w mountPoint) wantGone() {
	w.T.Helper()
	if w.isMounted() {
		w.T.Error("still mounted")
	}
	w.AwaitNoDaemons()
}

func TestUnmountRefusesAndNamesTheProcess(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	vm := w.startApp(java(t, 17))
	w.WantFailure(w.Try("unmount", w.mnt), fmt.Sprintf("java (pid %d)", vm.PID))
	vm.load(0)
	vm.WantSuccess()
	w.Run("unmount", w.mnt)
	w.wantGone()
	w.WantFailure(w.Try("unmount", w.mnt), "no cache is mounted here")
}

func TestMountRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	w := mounted(t, jartest.File("text", "one"))
	w.WantFailure(w.Try("mount", "./other.cfs", w.mnt), "is mounted here already")
	w.WantFailure(w.Try("mount", w.Cache, w.mnt, "--allow-other"), "without --allow-other")
	w.WantFailure(w.Try("mount", w.Cache, "cache"), "would hide the cache")
	w.WantFailure(w.Try("mount", w.Cache, "a:b"), "java cannot take")
	w.WantFailure(w.Try("mount", w.Cache, "app.jar"), "not a directory")
	w.WantEqual("content", w.read("classpaths/app/classes/text"), "one")
}

func TestSIGTERMEndsAForegroundMountOnceItIsFree(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	w.add("app", app(t)...)
	mount := w.StartMerged(w.Command(w.Binary, "mount", "-f", w.Cache, w.mnt))
	w.Await("the mount", w.isMounted)
	vm := w.startApp(java(t, 17))

	mount.Signal(syscall.SIGTERM)
	mount.AwaitLine("waiting to unmount")
	vm.load(0)
	vm.WantSuccess()
	mount.WantSuccess()
	w.wantGone()
}

func TestNothingOfTheCallerIsKept(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	ours, theirs, err := os.Pipe()
	w.Must(err)
	defer ours.Close()
	cmd := w.Command(w.Binary, "mount", w.Cache, w.mnt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	cmd.ExtraFiles = slices.Repeat([]*os.File{theirs}, 8)
	w.Must(cmd.Run())
	w.Must(theirs.Close())
	w.Must(ours.SetReadDeadline(time.Now().Add(time.Minute)))
	output, err := io.ReadAll(ours) // ends once nobody holds the other end
	w.Must(err)
	w.WantEqual("output", string(output), "")
	for _, role := range []string{"server", "keeper"} {
		w.WantEqual("the "+role+"'s folder", w.daemon(role).OpenPaths()[0], "/")
	}
}

func TestWithoutTheDeviceMountSaysSoAndTheLauncherWorks(t *testing.T) {
	t.Parallel()
	w := unmounted(t).with("CLASSFS_VM=" + testenv.JDK(t, 17))
	w.WriteJar("app.jar", app(t)...)
	const onlyNull = `mkdir -p dev && touch dev/null && mount --bind /dev/null dev/null && mount --rbind dev /dev && exec "$@"`
	without := func(args ...string) harness.Result {
		return w.Exec(w.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", onlyNull, "sh"}, args...)...))
	}
	if r := without("true"); r.Code != 0 {
		t.Skipf("no mount namespace to be had: %s", r.Stderr)
	}
	w.WantFailure(without(w.Binary, "mount", w.Cache, w.mnt), "there is no /dev/fuse")
	w.WantEqual("the launch", without(w.Binary, "java", "-jar", "app.jar"), harness.Result{Stdout: "hello\n"})
}
