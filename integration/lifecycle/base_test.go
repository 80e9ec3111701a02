package lifecycle

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

func TestBaseGivesHitsAndIsNeverWritten(t *testing.T) {
	harness.MountedAndNot(t, func(_ *testing.T, base *harness.Workspace, root string) {
		a, other := base.Train(harness.FatApp), base.Deploy(harness.PlainApp)
		w := base.WithCache(base.Path("own/own.cfs")).With("CLASSFS_BASE=" + base.Cache)
		base.WantUnchanged(filepath.Dir(base.Cache), func() {
			w.WantBelow(root, w.WantHit(a))
			w.Without("CLASSFS_CACHE", "HOME").WantHit(a)
			w.WantRecovery(other)
		})
		w.WantClasspaths("app")
		w.With("CLASSFS_BASE=off").WantNoHit(a)
	})
}

func TestBrokenBaseIsPassedOver(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w = w.With("CLASSFS_BASE=" + w.Write("base.cfs", "not a cache"))
	a := w.Train(harness.PlainApp)
	w.WantHit(a)
	w.WantMatch(w.Run(a.Args("explain")...), `^base: .*not a classfs cache`)
}

// The system's base is made in a mount namespace of the test's own.
func TestUsersShareTheSystemBaseThroughOneMount(t *testing.T) {
	harness.NeedRoot(t)
	testenv.FUSE(t)
	w := harness.Parallel(t).WithJDK(17).WithOwnBinary()
	a := w.Deploy(harness.FatApp)
	const script = `set -e
		mkdir system && mount --bind system /var/cache && mkdir -m 755 /var/cache/classfs
		base=/var/cache/classfs/base.cfs
		./classfs share $base --public
		./classfs mount $base shared --allow-other
		trap './classfs unmount shared' EXIT
		CLASSFS_CACHE=$base ./classfs train -- -jar fat.jar >&2
		for user in 61001 61002; do
			install -d -o $user home$user
			HOME=$PWD/home$user setpriv --reuid $user --regid $user --clear-groups ./classfs java -jar fat.jar
		done`
	if err := exec.Command("setpriv", "--reuid=61001", "test", "-x", w.Java()).Run(); err != nil || strings.HasPrefix(w.JDK, "/var/cache/") {
		t.Skipf("other users cannot run %s here", w.JDK)
	}
	cmd := w.Without("CLASSFS_CACHE").Command("sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	r := w.Exec(cmd)
	first, second, _ := strings.Cut(r.Stdout, "\n")
	if r.Code != 0 || !strings.HasPrefix(first, a.Says()+" "+w.Path("shared/aot")) || first+"\n" != second {
		t.Errorf("got %+v, want one archive on the mount for both users", r)
	}
}
