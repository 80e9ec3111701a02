package lifecycle

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestBaseGivesHitsAndIsNeverWritten(t *testing.T) {
	eachWay(t, func(t *testing.T, base world, root string) {
		a, other := base.warm(fatApp), base.deploy(plainApp)
		w := base.withCache(base.Path("own/own.cfs")).with("CLASSFS_BASE=" + base.Cache)
		base.unchanged(filepath.Dir(base.Cache), func() {
			if archive := w.wantHit(a); !strings.HasPrefix(archive, root+"/") {
				t.Errorf("mapped %s, want one in %s", archive, root)
			}
			w.without("CLASSFS_CACHE", "HOME").wantHit(a)
			w.wantRecovery(other)
		})
		w.wantClasspaths("app")
		w.with("CLASSFS_BASE=off").wantNoHit(a)
	})
}

func TestBrokenBaseIsPassedOver(t *testing.T) {
	w := parallelWorld(t)
	w = w.with("CLASSFS_BASE=" + w.write("base.cfs", "not a cache"))
	a := w.warm(plainApp)
	w.wantHit(a)
	w.wantText(w.Run(a.command("explain")...), `^base: .*not a classfs cache`)
}

// The system's base is made in a mount namespace of the test's own.
func TestUsersShareTheSystemBaseThroughOneMount(t *testing.T) {
	needRoot(t)
	w := parallelWorld(t)
	w.Mount() // only to fail or skip without FUSE
	a := w.deploy(fatApp)
	w.program("classfs", w.read(w.Binary))
	for _, dir := range []string{filepath.Dir(w.Dir), w.Dir} {
		w.must(os.Chmod(dir, 0o755))
	}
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
	java := filepath.Dir(filepath.Dir(w.java()))
	if err := exec.Command("setpriv", "--reuid=61001", "test", "-x", w.java()).Run(); err != nil || strings.HasPrefix(java, "/var/cache/") {
		t.Skipf("other users cannot run %s here", java)
	}
	cmd := w.without("CLASSFS_CACHE").Command("sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	r := w.Exec(cmd)
	first, second, _ := strings.Cut(r.Stdout, "\n")
	if r.Code != 0 || !strings.HasPrefix(first, a.says()+" "+w.Path("shared/aot")) || first+"\n" != second {
		t.Errorf("got %+v, want one archive on the mount for both users", r)
	}
}
