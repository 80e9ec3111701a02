package lifecycle

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/rig"
)

func (w world) awaitBuilder() (builder procs.Process) {
	w.T.Helper()
	w.Await("a builder", func() bool {
		helpers := w.Helpers()
		i := slices.IndexFunc(helpers, func(p procs.Process) bool { return p.Args[1] == "build" })
		if i >= 0 {
			builder = helpers[i]
		}
		return i >= 0
	})
	return builder
}

func TestBuilderKeepsOutOfTheApplicationsWay(t *testing.T) {
	w := newWorld(t).withBuilder()
	a := w.deploy(plainApp)
	pipe, inherited, err := os.Pipe()
	w.must(err)
	defer pipe.Close()
	cmd := w.with("JAVA_TOOL_OPTIONS=-Xlog:gc:file="+w.Path("gc-%p.log"), "JDK_JAVA_OPTIONS=-Da=b", "_JAVA_OPTIONS=-Dc=d", "PASSWORD=x").
		Command(w.Binary, a.command("java -javaagent:app.jar="+w.Path("agent-runs"), "mark")...)
	cmd.ExtraFiles = []*os.File{inherited}
	launch := w.startCommand(cmd)
	w.must(inherited.Close())
	jvm := w.freezeDump(w.awaitBuilder())

	// The build cannot end now, and yet all pipes do.
	if r := launch.finish(); r.Code != 0 {
		t.Errorf("the launch gave %+v", r)
	}
	w.must(pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(pipe)
	w.must(err)

	if environment := string(jvm.Read("environ")); strings.Contains(environment, "OPTIONS") || strings.Contains(environment, "PASSWORD") {
		t.Errorf("the builder's JVM has the environment %q", environment)
	}
	attr, err := unix.SchedGetAttr(jvm.PID, 0)
	w.must(err)
	if score := string(jvm.Read("oom_score_adj")); attr.Policy != unix.SCHED_IDLE || score != "1000\n" {
		t.Errorf("the builder's JVM has the policy %d and the OOM score %q, want idle and 1000", attr.Policy, score)
	}

	w.must(syscall.Kill(jvm.PID, syscall.SIGCONT))
	w.Await("the builder to end", func() bool { return len(w.Helpers()) == 0 })
	w.wantArchives(1)
	logs := 0
	for path := range files(w.Dir) {
		logs += strings.Count(path, "/gc-")
	}
	if agents := len(w.read(w.Path("agent-runs"))); w.runs() != 1 || agents != 1 || logs != 1 {
		t.Errorf("%d runs, %d of the agent and %d GC logs, want one each", w.runs(), agents, logs)
	}
}

func TestServiceThatNeverExitsGetsItsArchive(t *testing.T) {
	w := newWorld(t).withBuilder()
	service := w.start(w.deploy(plainApp).command("java", "pause")...)
	service.line()
	w.Await("the archive", func() bool { return w.Stats().AOTArchives == 1 && len(w.Helpers()) == 0 })
	w.wantHit(plainApp)
	if left := children(service.Process); len(left) > 0 {
		t.Errorf("the service has the children %v", left)
	}
	if r := service.finish(); r != (rig.Result{}) {
		t.Errorf("the service ended with %+v", r)
	}
}

func TestArchiveGrowsAfterAFirstRunOfHelp(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	w.launch(a, "--help")
	w.Run("wait")
	small := w.wantHit(a, "work")
	size := len(w.read(small))
	w.Run("wait")
	large := w.wantHit(a, "work")
	if len(w.read(large)) <= size {
		t.Errorf("%s is no larger than %s", large, small)
	}
	w.launch(a, "--version")
	w.Run("wait")
	if again := w.wantHit(a, "--help"); again != large {
		t.Errorf("runs that load nothing new led to %s", again)
	}
}

func TestFailedBuildBacksOff(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	w.Run("limit", "--hard", "6MiB") // room to record, but not for an archive
	w.launch(a)
	if r := w.Try("wait"); r.Code != 0 {
		t.Errorf("wait: %+v", r)
	} else {
		w.wantText(r.Stderr, "no archive was built for .*"+a.file+".*full")
	}
	w.wantExplained(a, "miss", "failed.*full", "tried again after")
	w.wantNoHit(a)
	w.Run("wait") // a second attempt would fail too
	if got := w.Stats().Reasons["miss.failed"]; got != 1 {
		t.Errorf("counted %d launches after a failure, want 1", got)
	}
	w.Run("limit", "--soft", "1GiB")
	w.Run(a.command("train --")...)
	w.wantHit(a)
}

func TestKilledBuildIsTakenUpAgain(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	w.launch(a)

	wait := w.start("wait")
	w.must(syscall.Kill(w.freezeDump(wait.Process).PID, syscall.SIGKILL))
	w.wantFailure(wait.finish(), "killed")

	wait = w.start("wait")
	jvm := w.freezeDump(wait.Process)
	wait.kill()
	w.Await("the JVM to die with its builder", func() bool { return !alive(jvm) })

	w.wantArchives(0)
	w.wantExplained(a, "miss", "not built yet", "classfs wait")
	w.Run("wait")
	w.wantHit(a)
	w.wantNoLeftovers()
}

// wantNoLeftovers checks that the cache and its sidecar are alone in their folder,
// and that the sidecar holds nothing half written.
func (w world) wantNoLeftovers() {
	w.T.Helper()
	for path, info := range files(w.Path("cache")) {
		if !info.IsDir() && path != w.Cache && (!strings.HasPrefix(path, w.sidecar()+"/") || strings.HasPrefix(info.Name(), ".")) {
			w.T.Errorf("%s was left behind, with %d bytes", path, info.Size())
		}
	}
}

func TestClassPathsThatNeverRecurDoNotFloodTheCache(t *testing.T) {
	w := parallelWorld(t)
	once := func(n int) app {
		a := plainApp
		a.file = fmt.Sprintf("booter%d.jar", n)
		return a
	}
	const launches, allowed = 10, 4
	for n := range launches {
		w.launch(w.deploy(once(n)))
	}
	for n := range launches - 1 { // as build tools do
		w.must(os.Remove(w.Path(once(n).file)))
	}
	w.Run("wait")
	w.wantArchives(0)
	if got := w.Stats().Reasons["miss.unproven"]; got != launches-allowed {
		t.Errorf("%d of %d launches recorded nothing, want %d", got, launches, launches-allowed)
	}
	w.wantExplained(w.deploy(once(launches)), "miss", "must come twice", "Run it again")

	recurs := once(launches - 1)
	w.launch(recurs)
	w.Run("wait")
	w.wantHit(recurs)
}
