package helper

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"classfs/cache"
)

const (
	storeA = "token t; register; store A a; flush"
	findA  = "token t; register; find A"
)

func TestABatchOutlivesItsJVM(t *testing.T) {
	l := mountedLab(t)
	l.expect("token t; register; store Exit x", "")
	l.awaitStored("class/Exit.bin")
	l.expect("token t; register; store-at-exit FirstInHook x", "")
	l.awaitStored("class/FirstInHook.bin")
	l.expect("token t; register; store Early x; store-at-exit InHook x", "")
	l.awaitStored("class/InHook.bin")
	l.during("token t; register; store Running x; pause; halt", "", func(*os.Process) { l.awaitStored("class/Running.bin") })
}

func TestALockedCacheHoldsUpNeitherStoresNorExit(t *testing.T) {
	l := mountedLab(t)
	lock, err := os.Open(l.Cache)
	l.check(err)
	l.check(cache.Flock(t.Context(), lock))
	l.expect("token t; register; store-zeros A 1000000", "true")
	storers := l.storers()
	if len(storers) != 1 {
		t.Fatalf("%d processes wait for the lock, want 1", len(storers))
	}
	l.check(syscall.Kill(storers[0].PID, syscall.SIGINT)) // as Ctrl-C does to the JVM's whole group
	l.check(lock.Close())
	l.awaitStored("class/A.bin")
}

func TestWithoutAMountEveryFindMisses(t *testing.T) {
	l := mountedLab(t)
	l.Run("unmount", "mnt")
	l.expect(storeA+"; "+findA, "miss")
	l.Mount()
	l.expect(findA, "a")
	l.with("CLASSFS_MOUNT=off").expect(findA, "miss")
}

func TestASilentServerIsAMiss(t *testing.T) {
	l := mountedLab(t)
	l.expect(storeA, "")
	signal := func(s syscall.Signal) {
		for _, p := range l.Helpers() {
			l.check(syscall.Kill(p.PID, s))
		}
	}
	signal(syscall.SIGSTOP)
	defer signal(syscall.SIGCONT)
	l.expect(findA+"; "+findA, "miss miss")
}

func TestNothingIsStoredOrPrintedWhereSharingCannotWork(t *testing.T) {
	l := mountedLab(t)
	for _, setting := range []string{
		"-Dclassfs.disabled=true", "-Dclassfs.readonly=true", "-Dclassfs.cache=./missing.cfs", "-Dclassfs.cache=./helper.jar",
		"-Dclassfs.binary=/bin/false", "PATH=/missing",
	} {
		l.with(setting).expect(storeA+"; store-at-exit B b; "+findA, "miss")
	}
	l.expect("url jar:file:/a.jar!/; register; store-zeros A 1; find A", "false miss")
	l.expectClasspaths(0)
}

func TestAFullCacheKeepsItsLimit(t *testing.T) {
	l := mountedLab(t)
	l.Run("limit", "--hard", "1MiB")
	l.expect("token big; register; store-zeros A 3000000; "+storeA+"; "+findA+"; token big; register; find A", "true a miss")
}

func TestTheCacheIsTheOneThatClassfsWouldUse(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	home := l.Path("a, b\\é")
	l.Cache = home + "/.cache/classfs/default.cfs"
	l.Mount()
	l = l.with("CLASSFS_CACHE=")
	l.with("HOME="+home).expect(storeA, "")
	l.check(os.Symlink(l.Cache, l.Path("link.cfs")))
	for settings, want := range map[string]string{
		"XDG_CACHE_HOME=" + home + "/.cache":                             "a",
		"XDG_CACHE_HOME=/x;CACHE_DIRECTORY=" + home + "/.cache:/y":       "a",
		"CLASSFS_CACHE=link.cfs;-Dclassfs.readonly=true":                 "a",
		"CLASSFS_CACHE=other;-Dclassfs.cache=default;HOME=" + home:       "a",
		"CLASSFS_CACHE=link.cfs;-Dclassfs.disabled=true":                 "miss",
		"CLASSFS_CACHE=link.cfs;-Dclassfs.cache=" + l.Path("script.jar"): "miss",
	} {
		l.with(strings.Split(settings, ";")...).expect(findA, want)
	}
}

func TestACacheThatAnyoneCanWriteIsNotUsed(t *testing.T) {
	l := mountedLab(t)
	l.expect(storeA, "")
	for path, mode := range map[string]os.FileMode{l.Cache: 0o600, l.Path("cache"): 0o700} {
		l.check(os.Chmod(path, mode|0o006))
		l.expect(findA, "miss")
		l.check(os.Chmod(path, mode))
	}
	l.expect(findA, "a")
}
