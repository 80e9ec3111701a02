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
	"classfs/integration/harness"
	"classfs/jar/jartest"
)

func TestACrashOnAnArchiveSetsItAside(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w = w.WithCache(w.Path("it's; 100%", "test.cfs"))
	a := w.Train(harness.PlainApp)
	jvm := w.Start(a.Args("java -XX:-CreateCoredumpOnCrash", "pause")...)
	jvm.Line()
	w.Must(syscall.Kill(jvm.PID, syscall.SIGSEGV))
	w.Await("the crash", func() bool { return !harness.Alive(jvm.Process) })
	w.WantNoHit(a)
	w.WantExplained(a, "miss", "crashed", "classfs train")
	w.Run("wait")
	w.WantNoHit(a)
	w.Run(a.Args("train --")...)
	w.WantHit(a)
}

func TestARollbackDuringABuildLeavesNoOtherCode(t *testing.T) {
	for name, flip := range map[string]func(w *harness.Workspace){
		"link": func(w *harness.Workspace) {
			target, _ := os.Readlink(w.Path("current"))
			w.Must(os.Symlink(map[string]string{"blue": "green", "green": "blue"}[target], w.Path("next")))
			w.Must(os.Rename(w.Path("next"), w.Path("current")))
		},
		"folder": func(w *harness.Workspace) {
			w.Must(unix.Renameat2(unix.AT_FDCWD, w.Path("blue"), unix.AT_FDCWD, w.Path("green"), unix.RENAME_EXCHANGE))
		},
	} {
		t.Run(name, func(t *testing.T) {
			// From JDK 17 on a dump is given real paths, so only that of JDK 11 goes through the link.
			w := harness.Parallel(t).WithJDK(map[string]int{"link": 11, "folder": 17}[name])
			a := harness.PlainApp
			for i, colour := range []string{"blue", "green"} {
				w.Deploy(harness.App{File: colour + "/app.jar", Letter: a.Letter, Version: a.Version + i})
			}
			w.Must(os.Symlink("blue", w.Path("current")))
			a.File = "current/app.jar"
			w.Launch(a)
			wait := w.Start("wait")
			jvm := freezeDump(w, wait.Process)
			flip(w)
			flip(w)
			w.Must(syscall.Kill(jvm.PID, syscall.SIGCONT))
			wait.Finish()
			w.WantArchives(0)
			w.WantRecovery(a)
		})
	}
}

func TestABuildLeavesTheWorkingFolderFree(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	there := w.With()
	there.Dir = w.Tmpfs("volume", "4m")
	a := there.Deploy(harness.PlainApp)
	there.Launch(a)
	wait := w.Start("wait")
	jvm := freezeDump(w, wait.Process)
	for _, p := range []procs.Process{wait.Process, jvm} {
		if held := procs.Below(there.Dir, p.OpenPaths()); len(held) > 0 {
			t.Errorf("%v holds %q", p, held)
		}
	}
	w.Must(syscall.Kill(jvm.PID, syscall.SIGCONT))
	wait.Finish()
	there.WantHit(a)
}

func TestNoBuilderStartsWhereThreadsAreFew(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder().WithWrapper("exec prlimit --nproc=300")
	w.Launch(w.Deploy(harness.PlainApp))
	// A builder is started before the JVM, so by now it would be running or have built.
	if daemons := w.Daemons(); len(daemons) > 0 {
		t.Errorf("it started %v", daemons)
	}
	w.WantArchives(0)
}

func TestWaitTakesTheWorkOverFromAStarvedBuilder(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder()
	a := w.Deploy(harness.PlainApp)
	w.Launch(a)
	freezeDump(w, awaitBuilder(w))
	w.Run("wait")
	w.WantHit(a)
}

func TestAStarvedBuilderStartsAgainAtAHigherPriority(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder()
	a := w.Deploy(harness.PlainApp)
	w.Launch(a)
	builder := awaitBuilder(w)
	w.Await("the builder's second start", func() bool {
		for _, jvm := range harness.Children(builder) {
			if attr, err := unix.SchedGetAttr(jvm.PID, 0); err == nil && attr.Policy == unix.SCHED_IDLE && isJVM(jvm) {
				_ = syscall.Kill(jvm.PID, syscall.SIGSTOP) // it may have ended
			}
		}
		return strings.Contains(string(builder.Read("environ")), "STARVED")
	})
	w.AwaitNoDaemons()
	w.WantHit(a)
}

func TestTrainEndsOnASignalWhileItWaits(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	train := w.Start(w.Deploy(harness.PlainApp).Args("train --", "pause")...)
	train.Line()
	w.Lock(w.Write(w.Sidecar()+"/builder.lock", ""))
	w.Must(train.Stdin.Close())
	w.Await("train to wait", func() bool { return strings.Contains(fmt.Sprint(train.OpenPaths()), "builder.lock") })
	train.Signal(syscall.SIGTERM)
	w.WantFailure(train.Finish())
}

func TestRebuildsOnASmallDiskLeaveOneArchive(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Tmpfs("cache", "100m")
	a := harness.PlainApp
	for range 4 {
		a = w.Deploy(a.Next())
		w.Must(os.Chtimes(w.Path(a.File), time.Time{}, time.Unix(int64(a.Version), 0)))
		w.Launch(a)
		if r := w.Try("wait"); r != (harness.Result{}) {
			t.Fatalf("wait gave %+v", r)
		}
		w.WantHit(a)
		w.WantArchives(1)
	}
	w.WantEqual("the hard limit, which is half of the disk", w.Stats().HardLimitBytes, int64(50*mib))
}

func TestSpaceComesBackOnAFullDisk(t *testing.T) {
	w := harness.Parallel(t)
	disk := w.Tmpfs("cache", "40m")
	fill := func() { _ = os.WriteFile(disk+"/filler", make([]byte, 40*mib), 0o600) } // it runs out of space
	w.Run("add", w.Cache, w.RandomJar("kept.jar", mib), "--keep")
	for _, command := range [][]string{{"gc"}, {"remove", w.Cache, "big"}} {
		w.Must(os.RemoveAll(disk + "/filler"))
		w.Run("add", w.Cache, w.RandomJar("big.jar", 5*mib))
		if command[0] == "gc" {
			w.Must(os.Remove(w.Path("big.jar")))
		}
		fill()
		w.Run(command...)
		w.WantClasspaths("kept")
		w.Run("verify")
	}
	fill()
	w.Run("limit", "--soft", "10MiB")
}

func TestRecordingsDoNotPileUpWithoutABuilder(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	for range 7 {
		w.Launch(a)
	}
	if lists, _ := filepath.Glob(w.Sidecar() + "/spool/*/*.list"); len(lists) != 4 {
		t.Errorf("there are %d recordings", len(lists))
	}
}

func TestAZipBombTakesLittleRoom(t *testing.T) {
	w := harness.Parallel(t)
	zeros := strings.Repeat("\x00", 4*mib-1)
	w.Run("add", w.Cache, w.WriteJar("large.jar", jartest.File("zeros", strings.Repeat(zeros, 16))))
	var stored []jartest.Entry
	for i := range 20 {
		stored = append(stored, jartest.Entry{Name: strconv.Itoa(i), Body: zeros + string(rune('a'+i)), Stored: true})
	}
	nested := w.WriteJar("nested.jar", jartest.File("inner.jar", string(jartest.Build(t, stored...))))
	w.WantFailure(w.Try("add", w.Cache, nested), "nested.jar", "times its size")
	if w.Size("cache") > mib {
		t.Errorf("the cache takes %d bytes", w.Size("cache"))
	}
}

func TestDestroyTakesTheDamagedCacheToo(t *testing.T) {
	w := harness.Parallel(t)
	w.Run("add", w.Cache, w.RandomJar("a.jar", 100))
	overwrite(w, w.Cache, flipAt(20, superblockSlot+20))
	w.Try("verify", "--repair")
	if !w.Exists(w.Cache + ".damaged") {
		t.Fatal("nothing was set aside")
	}
	w.Run("destroy", w.Cache)
	if left := w.Files("cache"); len(left) > 1 {
		t.Errorf("it left %v", left)
	}
}

func TestRootLeavesNothingThatLocksAUserOut(t *testing.T) {
	w := multiUser(t)
	home := w.Path("home")
	w.Must(os.Mkdir(home, 0o755))
	w.Must(os.Chown(home, owner, owner))
	if r := w.Without("CLASSFS_CACHE").With("HOME="+home).Try("explain", "-jar", w.Deploy(harness.PlainApp).File); strings.Contains(r.Stdout, home) {
		t.Errorf("root would keep its cache in the user's home:\n%s", r.Stdout)
	}
	w = w.WithCache(home + "/test.cfs")
	asUser(w, owner, "022").Run("add", w.Cache, harness.PlainApp.File)
	w.Run("gc")
	w.Run("remove", w.Cache, "app")
	for path, info := range w.Files(home) {
		w.WantEqual("the owner of "+path, info.Sys().(*syscall.Stat_t).Uid, uint32(owner))
	}
}

func TestMembersCannotGetInEachOthersWay(t *testing.T) {
	w := multiUser(t)
	w.Must(os.Mkdir(w.Path("cache"), 0o700))
	w.Must(os.Chown(w.Path("cache"), owner, team))
	w.Must(os.Chmod(w.Path("cache"), 0o770))
	maker, member := asUser(w, owner, "077"), asUser(w, colleague, "077")
	maker.Run("share", "--group", strconv.Itoa(team))
	maker.Launch(w.Deploy(harness.PlainApp))
	wait := maker.Start("wait")
	freezeDump(w, wait.Process)
	wait.Kill()

	other := w.Deploy(harness.OtherApp(0))
	member.Launch(other)
	member.Run("wait")
	member.WantHit(other)
	member.Run("remove", w.Cache, "a")
	maker.Run("share", "--private")
	wantClosed(w, w.Cache, 0o077)
	wantClosed(w, w.Sidecar(), 0o077)
}
