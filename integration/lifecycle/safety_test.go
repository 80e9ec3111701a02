package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/rig"
	"classfs/jar/jartest"
)

// tmpfs mounts a small disk in the world, and returns its path.
func (w world) tmpfs(name, size string) string {
	w.T.Helper()
	needRoot(w.T.(*testing.T))
	disk := w.Path(name)
	w.must(os.Mkdir(disk, 0o700))
	w.must(syscall.Mount("tmpfs", disk, "tmpfs", 0, "mode=700,size="+size))
	w.T.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) }) // the test may have done it
	return disk
}

func TestACrashOnAnArchiveSetsItAside(t *testing.T) {
	w := parallelWorld(t)
	w = w.withCache(w.Path("it's; 100%", "test.cfs"))
	a := w.warm(plainApp)
	jvm := w.start(a.command("java -XX:-CreateCoredumpOnCrash", "pause")...)
	jvm.line()
	w.must(syscall.Kill(jvm.PID, syscall.SIGSEGV))
	w.Await("the crash", func() bool { return !alive(jvm.Process) })
	w.wantNoHit(a)
	w.wantExplained(a, "miss", "crashed", "classfs train")
	w.Run("wait")
	w.wantNoHit(a)
	w.Run(a.command("train --")...)
	w.wantHit(a)
}

func TestARollbackDuringABuildLeavesNoOtherCode(t *testing.T) {
	for name, flip := range map[string]func(w world){
		"link": func(w world) {
			target, _ := os.Readlink(w.Path("current"))
			w.must(os.Symlink(map[string]string{"blue": "green", "green": "blue"}[target], w.Path("next")))
			w.must(os.Rename(w.Path("next"), w.Path("current")))
		},
		"folder": func(w world) {
			w.must(unix.Renameat2(unix.AT_FDCWD, w.Path("blue"), unix.AT_FDCWD, w.Path("green"), unix.RENAME_EXCHANGE))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			a := plainApp
			for i, colour := range []string{"blue", "green"} {
				w.deploy(app{file: colour + "/app.jar", letter: a.letter, version: a.version + i})
			}
			w.must(os.Symlink("blue", w.Path("current")))
			a.file = "current/app.jar"
			w.launch(a)
			wait := w.start("wait")
			jvm := w.freezeDump(wait.Process)
			flip(w)
			flip(w)
			w.must(syscall.Kill(jvm.PID, syscall.SIGCONT))
			wait.finish()
			w.wantArchives(0)
			w.wantRecovery(a)
		})
	}
}

func TestABuildLeavesTheWorkingFolderFree(t *testing.T) {
	w := parallelWorld(t)
	there := w.with()
	there.Dir = w.tmpfs("volume", "4m")
	a := there.deploy(plainApp)
	there.launch(a)
	wait := w.start("wait")
	jvm := w.freezeDump(wait.Process)
	for _, p := range []procs.Process{wait.Process, jvm} {
		if held := procs.Below(there.Dir, p.Held()); len(held) > 0 {
			t.Errorf("%v holds %q", p, held)
		}
	}
	w.must(syscall.Kill(jvm.PID, syscall.SIGCONT))
	wait.finish()
	there.wantHit(a)
}

func TestNoBuilderStartsWhereThreadsAreFew(t *testing.T) {
	w := parallelWorld(t).withBuilder().through("exec prlimit --nproc=300")
	w.launch(w.deploy(plainApp))
	time.Sleep(time.Second)
	if helpers := w.Helpers(); len(helpers) > 0 {
		t.Errorf("it started %v", helpers)
	}
	w.wantArchives(0)
}

func TestWaitTakesTheWorkOverFromAStarvedBuilder(t *testing.T) {
	w := newWorld(t).withBuilder()
	a := w.deploy(plainApp)
	w.launch(a)
	w.freezeDump(w.awaitBuilder())
	w.Run("wait")
	w.wantHit(a)
}

func TestAStarvedBuilderStartsAgainAtAHigherPriority(t *testing.T) {
	w := parallelWorld(t).withBuilder()
	a := w.deploy(plainApp)
	w.launch(a)
	builder := w.awaitBuilder()
	w.Await("the builder's second start", func() bool {
		for _, jvm := range children(builder) {
			if attr, err := unix.SchedGetAttr(jvm.PID, 0); err == nil && attr.Policy == unix.SCHED_IDLE {
				_ = syscall.Kill(jvm.PID, syscall.SIGSTOP) // it may have ended
			}
		}
		return strings.Contains(string(builder.Read("environ")), "STARVED")
	})
	w.Await("the archive", func() bool { return len(w.Helpers()) == 0 })
	w.wantHit(a)
}

func TestTrainEndsOnASignalWhileItWaits(t *testing.T) {
	w := parallelWorld(t)
	train := w.start(w.deploy(plainApp).command("train --", "pause")...)
	train.line()
	lock, err := os.Create(w.sidecar() + "/builder.lock")
	w.must(err)
	defer lock.Close()
	w.must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	w.must(train.stdin.Close())
	w.Await("train to wait", func() bool { return strings.Contains(fmt.Sprint(train.Held()), "builder.lock") })
	w.must(syscall.Kill(train.PID, syscall.SIGTERM))
	w.wantFailure(train.finish())
}

func TestRebuildsOnASmallDiskLeaveOneArchive(t *testing.T) {
	w := parallelWorld(t)
	w.tmpfs("cache", "100m")
	a := plainApp
	for range 4 {
		a = w.deploy(a.next())
		w.must(os.Chtimes(w.Path(a.file), time.Time{}, time.Unix(int64(a.version), 0)))
		w.launch(a)
		if r := w.Try("wait"); r != (rig.Result{}) {
			t.Fatalf("wait gave %+v", r)
		}
		w.wantHit(a)
		w.wantArchives(1)
	}
	if s := w.Stats(); s.HardLimitBytes != 50*mib {
		t.Errorf("the hard limit is %d, want half of the disk", s.HardLimitBytes)
	}
}

func TestSpaceComesBackOnAFullDisk(t *testing.T) {
	w := parallelWorld(t)
	disk := w.tmpfs("cache", "40m")
	fill := func() { _ = os.WriteFile(disk+"/filler", make([]byte, 40*mib), 0o600) } // it runs out of space
	w.Run("add", w.Cache, w.ballast("kept.jar", mib), "--keep")
	for _, command := range [][]string{{"gc"}, {"remove", w.Cache, "big"}} {
		w.must(os.RemoveAll(disk + "/filler"))
		w.Run("add", w.Cache, w.ballast("big.jar", 5*mib))
		if command[0] == "gc" {
			w.must(os.Remove(w.Path("big.jar")))
		}
		fill()
		w.Run(command...)
		w.wantClasspaths("kept")
		w.Run("verify")
	}
	fill()
	w.Run("limit", "--soft", "10MiB")
}

func TestRecordingsDoNotPileUpWithoutABuilder(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	for range 7 {
		w.launch(a)
	}
	if lists, _ := filepath.Glob(w.sidecar() + "/spool/*/*.list"); len(lists) != 4 {
		t.Errorf("there are %d recordings", len(lists))
	}
}

func TestAZipBombTakesLittleRoom(t *testing.T) {
	w := parallelWorld(t)
	zeros := strings.Repeat("\x00", 4*mib-1)
	w.Run("add", w.Cache, w.write("large.jar", string(jartest.Build(t, jartest.File("zeros", strings.Repeat(zeros, 16))))))
	var stored []jartest.Entry
	for i := range 20 {
		stored = append(stored, jartest.Entry{Name: strconv.Itoa(i), Body: zeros + string(rune('a'+i)), Stored: true})
	}
	nested := w.write("nested.jar", string(jartest.Build(t, jartest.File("inner.jar", string(jartest.Build(t, stored...))))))
	w.wantFailure(w.Try("add", w.Cache, nested), "nested.jar", "times its size")
	if w.used() > mib {
		t.Errorf("the cache takes %d bytes", w.used())
	}
}

func TestDestroyTakesTheDamagedCacheToo(t *testing.T) {
	w := parallelWorld(t)
	w.Run("add", w.Cache, w.ballast("a.jar", 100))
	w.overwrite(w.Cache, flipAt(20, superblockSlot+20))
	w.Try("verify", "--repair")
	if !exists(w.Cache + ".damaged") {
		t.Fatal("nothing was set aside")
	}
	w.Run("destroy", w.Cache)
	if left := files(w.Path("cache")); len(left) > 1 {
		t.Errorf("it left %v", left)
	}
}

func TestRootLeavesNothingThatLocksAUserOut(t *testing.T) {
	w := multiUserWorld(t)
	home := w.Path("home")
	w.must(os.Mkdir(home, 0o755))
	w.must(os.Chown(home, owner, owner))
	if r := w.without("CLASSFS_CACHE").with("HOME="+home).Try("explain", "-jar", w.deploy(plainApp).file); strings.Contains(r.Stdout, home) {
		t.Errorf("root would keep its cache in the user's home:\n%s", r.Stdout)
	}
	w = w.withCache(home + "/test.cfs")
	w.as(owner, "022").Run("add", w.Cache, plainApp.file)
	w.Run("gc")
	w.Run("remove", w.Cache, "app")
	for path, info := range files(home) {
		if uid := info.Sys().(*syscall.Stat_t).Uid; uid != owner {
			t.Errorf("%s belongs to %d", path, uid)
		}
	}
}

func TestMembersCannotGetInEachOthersWay(t *testing.T) {
	w := multiUserWorld(t)
	w.must(os.Mkdir(w.Path("cache"), 0o700))
	w.must(os.Chown(w.Path("cache"), owner, team))
	w.must(os.Chmod(w.Path("cache"), 0o770))
	maker, member := w.as(owner, "077"), w.as(colleague, "077")
	maker.Run("share", "--group", strconv.Itoa(team))
	maker.launch(w.deploy(plainApp))
	wait := maker.start("wait")
	w.freezeDump(wait.Process)
	wait.kill()

	other := w.deploy(otherApp(0))
	member.launch(other)
	member.Run("wait")
	member.wantHit(other)
	member.Run("remove", w.Cache, "a")
	maker.Run("share", "--private")
	w.wantClosed(w.Cache, 0o077)
	w.wantClosed(w.sidecar(), 0o077)
}
