package lifecycle

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/harness"
)

func awaitBuilder(w *harness.Workspace) (builder procs.Process) {
	w.T.Helper()
	w.Await("a builder", func() bool {
		daemons := w.Daemons()
		i := slices.IndexFunc(daemons, func(p procs.Process) bool { return p.Args[1] == "build" })
		if i >= 0 {
			builder = daemons[i]
		}
		return i >= 0
	})
	return builder
}

// isJVM is false until a child has run java. Stopping it before that would stop its parent too.
func isJVM(p procs.Process) bool { return bytes.Contains(p.Read("maps"), []byte("/libjvm.so")) }

// freezeDump stops the JVM with which a builder makes an archive, and returns it.
func freezeDump(w *harness.Workspace, builder procs.Process) (jvm procs.Process) {
	w.T.Helper()
	w.Await("the builder's JVM", func() bool {
		for _, jvm = range harness.Children(builder) {
			if isJVM(jvm) {
				return syscall.Kill(jvm.PID, syscall.SIGSTOP) == nil
			}
		}
		return false
	})
	return jvm
}

// hurryBuilder gives the builder and its JVM a full share of the CPU, since other tests leave no idle time.
// Only root may do that. For another user the builder raises its own priority, but much later.
func hurryBuilder(w *harness.Workspace) {
	for _, builder := range w.Daemons() {
		_ = os.WriteFile(builder.Path("autogroup"), []byte("0"), 0)
		for _, p := range append(harness.Children(builder), builder) {
			threads, _ := os.ReadDir(p.Path("task"))
			for _, thread := range threads {
				tid, _ := strconv.Atoi(thread.Name())
				_ = unix.SchedSetAttr(tid, &unix.SchedAttr{Policy: unix.SCHED_NORMAL}, 0)
			}
		}
	}
}

// awaitBuild waits until the builder has done its work and ended.
func awaitBuild(w *harness.Workspace) {
	w.T.Helper()
	w.Await("the builder to end", func() bool {
		hurryBuilder(w)
		return len(w.Daemons()) == 0
	})
}

func TestBuilderKeepsOutOfTheApplicationsWay(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder()
	a := w.Deploy(harness.PlainApp)
	pipe, inherited, err := os.Pipe()
	w.Must(err)
	defer pipe.Close()
	cmd := w.With("JAVA_TOOL_OPTIONS=-Xlog:gc:file="+w.Path("gc-%p.log"), "JDK_JAVA_OPTIONS=-Da=b", "_JAVA_OPTIONS=-Dc=d", "PASSWORD=x").
		Command(w.Binary, a.Args("java -javaagent:app.jar="+w.Path("agent-runs"), "mark")...)
	cmd.ExtraFiles = []*os.File{inherited}
	launch := w.StartCommand(cmd)
	w.Must(inherited.Close())
	jvm := freezeDump(w, awaitBuilder(w))

	// The build cannot end now, and yet all pipes do.
	launch.WantSuccess()
	w.Must(pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(pipe)
	w.Must(err)

	if environment := string(jvm.Read("environ")); strings.Contains(environment, "OPTIONS") || strings.Contains(environment, "PASSWORD") {
		t.Errorf("the builder's JVM has the environment %q", environment)
	}
	attr, err := unix.SchedGetAttr(jvm.PID, 0)
	w.Must(err)
	if score := string(jvm.Read("oom_score_adj")); attr.Policy != unix.SCHED_IDLE || score != "1000\n" {
		t.Errorf("the builder's JVM has the policy %d and the OOM score %q, want idle and 1000", attr.Policy, score)
	}

	w.Must(syscall.Kill(jvm.PID, syscall.SIGCONT))
	awaitBuild(w)
	w.WantArchives(1)
	logs := 0
	for path := range w.Files(w.Dir) {
		logs += strings.Count(path, "/gc-")
	}
	if agents := len(w.Read("agent-runs")); w.Runs() != 1 || agents != 1 || logs != 1 {
		t.Errorf("%d runs, %d of the agent and %d GC logs, want one each", w.Runs(), agents, logs)
	}
}

func TestServiceThatNeverExitsGetsItsArchive(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder()
	service := w.Start(w.Deploy(harness.PlainApp).Args("java", "pause")...)
	service.Line()
	awaitBuild(w)
	w.WantArchives(1)
	w.WantHit(harness.PlainApp)
	if left := harness.Children(service.Process); len(left) > 0 {
		t.Errorf("the service has the children %v", left)
	}
	w.WantEqual("the service's end", service.Finish(), harness.Result{})
}

func TestArchiveGrowsAfterAFirstRunOfHelp(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	w.Launch(a, "--help")
	w.Run("wait")
	small := w.WantHit(a, "work")
	size := len(w.Read(small))
	w.Run("wait")
	large := w.WantHit(a, "work")
	if len(w.Read(large)) <= size {
		t.Errorf("%s is no larger than %s", large, small)
	}
	w.Launch(a, "--version")
	w.Run("wait")
	w.WantEqual("the archive after runs that load nothing new", w.WantHit(a, "--help"), large)
}

func TestFailedBuildBacksOff(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	w.Run("limit", "--hard", "6MiB") // room to record, but not for an archive
	w.Launch(a)
	if r := w.Try("wait"); r.Code != 0 {
		t.Errorf("wait: %+v", r)
	} else {
		w.WantMatch(r.Stderr, "no archive was built for .*"+a.File+".*full")
	}
	w.WantExplained(a, "miss", "failed.*full", "tried again after")
	w.WantNoHit(a)
	w.Run("wait") // a second attempt would fail too
	w.WantEqual("launches after a failure", w.Stats().Reasons["miss.failed"], int64(1))
	w.Run("limit", "--soft", "1GiB")
	w.Run(a.Args("train --")...)
	w.WantHit(a)
}

func TestKilledBuildIsTakenUpAgain(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	w.Launch(a)

	wait := w.Start("wait")
	w.Must(syscall.Kill(freezeDump(w, wait.Process).PID, syscall.SIGKILL))
	w.WantFailure(wait.Finish(), "killed")

	wait = w.Start("wait")
	jvm := freezeDump(w, wait.Process)
	wait.Kill()
	w.Await("the JVM to die with its builder", func() bool { return !harness.Alive(jvm) })

	w.WantArchives(0)
	w.WantExplained(a, "miss", "not built yet", "classfs wait")
	w.Run("wait")
	w.WantHit(a)
	wantNoLeftovers(w)
}

// wantNoLeftovers checks that the cache and its sidecar are alone in their folder,
// and that the sidecar holds nothing half written.
func wantNoLeftovers(w *harness.Workspace) {
	w.T.Helper()
	for path, info := range w.Files("cache") {
		if !info.IsDir() && path != w.Cache && (!strings.HasPrefix(path, w.Sidecar()+"/") || strings.HasPrefix(info.Name(), ".")) {
			w.T.Errorf("%s was left behind, with %d bytes", path, info.Size())
		}
	}
}

func TestClassPathsThatNeverRecurDoNotFloodTheCache(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	once := func(n int) harness.App {
		a := harness.PlainApp
		a.File = fmt.Sprintf("booter%d.jar", n)
		return a
	}
	const launches, allowed = 10, 4
	for n := range launches {
		w.Launch(w.Deploy(once(n)))
	}
	for n := range launches - 1 { // as build tools do
		w.Must(os.Remove(w.Path(once(n).File)))
	}
	w.Run("wait")
	w.WantArchives(0)
	w.WantEqual("launches that recorded nothing", w.Stats().Reasons["miss.unproven"], int64(launches-allowed))
	w.WantExplained(w.Deploy(once(launches)), "miss", "seen a second time", "Run it again")

	recurs := once(launches - 1)
	w.Launch(recurs)
	w.Run("wait")
	w.WantHit(recurs)
}
