package helper

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

const (
	storeA = "token t; register; store A a; flush"
	findA  = "token t; register; find A"
)

func TestABatchOutlivesItsJVM(t *testing.T) {
	r := mountedRunner(t)
	r.expect("token t; register; store Exit x", "")
	r.awaitStored("class/Exit.bin")
	r.expect("token t; register; store-at-exit FirstInHook x", "")
	r.awaitStored("class/FirstInHook.bin")
	r.expect("token t; register; store Early x; store-at-exit InHook x", "")
	r.awaitStored("class/InHook.bin")
	r.during("token t; register; store Running x; pause; halt", "", func() { r.awaitStored("class/Running.bin") })
}

func TestALockedCacheHoldsUpNeitherStoresNorExit(t *testing.T) {
	r := mountedRunner(t)
	unlock := r.Lock(r.Cache)
	r.expect("token t; register; store-zeros A 1000000", "true")
	storers := r.storers()
	if len(storers) != 1 {
		t.Fatalf("%d processes wait for the lock, want 1", len(storers))
	}
	r.Must(syscall.Kill(storers[0].PID, syscall.SIGINT)) // as Ctrl-C does to the JVM's whole group
	unlock()
	r.awaitStored("class/A.bin")
}

func TestWithoutAMountEveryFindMisses(t *testing.T) {
	r := mountedRunner(t)
	r.Run("unmount", "mnt")
	r.expect(storeA+"; "+findA, "miss")
	r.Mount()
	r.expect(findA, "a")
	r.with("CLASSFS_MOUNT=off").expect(findA, "miss")
}

func TestASilentServerIsAMiss(t *testing.T) {
	r := mountedRunner(t)
	r.expect(storeA, "")
	signal := func(s syscall.Signal) {
		for _, p := range r.Daemons() {
			r.Must(syscall.Kill(p.PID, s))
		}
	}
	signal(syscall.SIGSTOP)
	defer signal(syscall.SIGCONT)
	r.expect(findA+"; "+findA, "miss miss")
}

func TestNothingIsStoredOrPrintedWhereSharingCannotWork(t *testing.T) {
	r := mountedRunner(t)
	for _, setting := range []string{
		"-Dclassfs.disabled=true", "-Dclassfs.readonly=true", "-Dclassfs.cache=./missing.cfs", "-Dclassfs.cache=./helper.jar",
		"-Dclassfs.binary=/bin/false", "PATH=/missing",
	} {
		r.with(setting).expect(storeA+"; store-at-exit B b; "+findA, "miss")
	}
	r.expect("url jar:file:/a.jar!/; register; store-zeros A 1; find A", "false miss")
	r.WantEqual("classpaths", len(r.Classpaths()), 0)
}

func TestAFullCacheKeepsItsLimit(t *testing.T) {
	r := mountedRunner(t)
	r.Run("limit", "--hard", "1MiB")
	r.expect("token big; register; store-zeros A 3000000; "+storeA+"; "+findA+"; token big; register; find A", "true a miss")
}

func TestTheCacheIsTheOneThatClassfsWouldUse(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	home := r.Path("a, b\\é")
	r.Cache = home + "/.cache/classfs/default.cfs"
	r.Mount()
	r = r.with("CLASSFS_CACHE=")
	r.with("HOME="+home).expect(storeA, "")
	r.Must(os.Symlink(r.Cache, r.Path("link.cfs")))
	for settings, want := range map[string]string{
		"XDG_CACHE_HOME=" + home + "/.cache":                             "a",
		"XDG_CACHE_HOME=/x;CACHE_DIRECTORY=" + home + "/.cache:/y":       "a",
		"CLASSFS_CACHE=link.cfs;-Dclassfs.readonly=true":                 "a",
		"CLASSFS_CACHE=other;-Dclassfs.cache=default;HOME=" + home:       "a",
		"CLASSFS_CACHE=link.cfs;-Dclassfs.disabled=true":                 "miss",
		"CLASSFS_CACHE=link.cfs;-Dclassfs.cache=" + r.Path("script.jar"): "miss",
	} {
		r.with(strings.Split(settings, ";")...).expect(findA, want)
	}
}

func TestACacheThatAnyoneCanWriteIsNotUsed(t *testing.T) {
	r := mountedRunner(t)
	r.expect(storeA, "")
	for path, mode := range map[string]os.FileMode{r.Cache: 0o600, r.Path("cache"): 0o700} {
		r.Must(os.Chmod(path, mode|0o006))
		r.expect(findA, "miss")
		r.Must(os.Chmod(path, mode))
	}
	r.expect(findA, "a")
}
