package lifecycle

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/harness"
	"classfs/vmshim/process"
)

// scheduling is how the kernel treats a thread.
type scheduling struct {
	Policy uint32
	Nice   int32
	CPUs   int
}

func awaitHelper(w *harness.Workspace, jvm procs.Process) {
	w.T.Helper()
	w.Await("the helper to end", func() bool {
		return !slices.ContainsFunc(procs.All(), func(p procs.Process) bool {
			return strings.Contains(strings.Join(p.Args, " "), fmt.Sprint(process.ScheduleCommand, " ", jvm.PID, "."))
		})
	})
}

// schedulingOf returns that of a JVM's compilers and that of its other threads.
func schedulingOf(w *harness.Workspace, jvm procs.Process) (compilers, others []scheduling) {
	w.T.Helper()
	threads, err := os.ReadDir(jvm.Path("task"))
	w.Must(err)
	for _, thread := range threads {
		tid, _ := strconv.Atoi(thread.Name())
		attr, err := unix.SchedGetAttr(tid, 0)
		w.Must(err)
		var cpus unix.CPUSet
		w.Must(unix.SchedGetaffinity(tid, &cpus))
		if s := (scheduling{attr.Policy, attr.Nice, cpus.Count()}); strings.Contains(string(jvm.Read("task/"+thread.Name()+"/comm")), "Compiler") {
			compilers = append(compilers, s)
		} else {
			others = append(others, s)
		}
	}
	return slices.Compact(compilers), slices.Compact(others)
}

func TestOnTwoCPUsTheCompilersShareOneWhileTheJVMStarts(t *testing.T) {
	if process.HasSeccomp() || runtime.NumCPU() < 2 {
		t.Skip("it takes two CPUs, and no system call filter")
	}
	w := harness.Parallel(t).WithJDK(17).WithWrapper("exec taskset 3 nice -n 19")
	jvm := w.Start("java", "-cp", w.Deploy(harness.PlainApp).File+":"+w.RandomJar("large.jar", 17<<20), "app.AppA", "pause")
	defer jvm.Finish()
	jvm.Line()
	var compilers, others []scheduling
	w.Await("the compilers to have one CPU", func() bool {
		compilers, others = schedulingOf(w, jvm.Process)
		return slices.Equal(compilers, []scheduling{{unix.SCHED_BATCH, 19, 1}})
	})
	w.WantEqual("the other threads", others, []scheduling{{unix.SCHED_NORMAL, 19, 2}})
	awaitHelper(w, jvm.Process)
	compilers, _ = schedulingOf(w, jvm.Process)
	w.WantEqual("the compilers after the start", compilers, []scheduling{{unix.SCHED_BATCH, 19, 2}})
}

func TestOnlyTheCompilersOfALargeStartBecomeBatchWork(t *testing.T) {
	if process.HasSeccomp() {
		t.Skip("there is no helper under a system call filter")
	}
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	large := a.File + ":" + w.RandomJar("large.jar", 17<<20)
	for _, c := range []struct {
		name, through, options string
		feature                int
		compilers, others      uint32
	}{
		{"large on 11", "", "-cp " + large, 11, unix.SCHED_BATCH, unix.SCHED_NORMAL},
		{"large on 17", "", "-cp " + large, 17, unix.SCHED_BATCH, unix.SCHED_NORMAL},
		{"large on 25", "", "-cp " + large, 25, unix.SCHED_BATCH, unix.SCHED_NORMAL},
		{"small", "", "-cp " + a.File, 17, unix.SCHED_NORMAL, unix.SCHED_NORMAL},
		{"the user's option", "", "-XX:Tier4CompileThreshold=9000 -cp " + large, 17, unix.SCHED_NORMAL, unix.SCHED_NORMAL},
		{"a unit's main process", "env INVOCATION_ID=1 SYSTEMD_EXEC_PID=$$", "-cp " + large, 17, unix.SCHED_BATCH, unix.SCHED_NORMAL},
		{"forked in a unit", "env INVOCATION_ID=1 SYSTEMD_EXEC_PID=1", "-cp " + large, 17, unix.SCHED_NORMAL, unix.SCHED_NORMAL},
		{"the user's policy", "chrt --idle 0", "-cp " + large, 17, unix.SCHED_IDLE, unix.SCHED_IDLE},
	} {
		w.Step(c.name, func(t *testing.T, w *harness.Workspace) {
			w = w.WithJDK(c.feature).WithWrapper("exec taskset 1 nice -n 19 " + c.through)
			jvm := w.Start(strings.Fields("java " + c.options + " app.AppA pause")...)
			defer jvm.Finish()
			jvm.Line()
			awaitHelper(w, jvm.Process)
			compilers, others := schedulingOf(w, jvm.Process)
			w.WantEqual("the compilers", compilers, []scheduling{{c.compilers, 19, 1}})
			w.WantEqual("the other threads", others, []scheduling{{c.others, 19, 1}})
			if orphans := harness.Children(jvm.Process); len(orphans) > 0 {
				t.Errorf("the JVM has the children %v", orphans)
			}
		})
	}
}
