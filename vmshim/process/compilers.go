package process

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// ScheduleCommand is the hidden subcommand by which the binary must call [Schedule].
const ScheduleCommand = "schedule"

// startUp is how long a JVM counts as starting.
const startUp = 10 * time.Second

// compilers holds the names of the JIT compilers' threads, as far as the kernel keeps them.
var compilers = []string{"C1 CompilerThre\n", "C2 CompilerThre\n"}

// ScheduleCompilers has a helper keep the compiler threads of the JVM that this
// process is about to become out of the application's way. See [Schedule].
func ScheduleCompilers() error {
	return Detach(nil, ScheduleCommand, procs.Self())
}

// CanSchedule reports whether this is a place for [ScheduleCompilers]. A filter may
// kill the helper, which would leave a core dump in the journal at each start.
func CanSchedule() bool { return CanDetach() && !HasSeccomp() && !mayBeForkingService() }

// mayBeForkingService reports whether systemd may yet have to guess that this is a unit's
// main process. It takes the only orphan for that, and gives up if a helper is a second.
func mayBeForkingService() bool {
	return os.Getenv("INVOCATION_ID") != "" && os.Getenv("SYSTEMD_EXEC_PID") != strconv.Itoa(os.Getpid())
}

// HasSeccomp reports whether this process has a filter on its system calls.
func HasSeccomp() bool {
	mode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return mode > 0
}

// Schedule is the helper's part. It makes the compilers batch work. Such a thread keeps
// its share of the CPUs, so there is nothing to give back; but when the application hands it
// a method, as a start does thousands of times, it does not take the CPU away at once.
//
// On two CPUs the two compilers would still take turns with the main thread, so they
// share one CPU while the JVM starts. Unlike a lower priority, that takes no privilege to undo.
func Schedule(jvm string) {
	deadline := time.Now().Add(startUp)
	var threads map[int]string
	// Further compiler threads inherit from the first two.
	watch(jvm, deadline, 10*time.Millisecond, func(p procs.Process) bool {
		threads = compilerThreads(p)
		return len(slices.Compact(slices.Sorted(maps.Values(threads)))) == len(compilers)
	})
	for tid := range threads {
		batch(tid)
	}
	var both, one unix.CPUSet
	if unix.SchedGetaffinity(0, &both) != nil || both.Count() != 2 {
		return
	}
	one.Set(randomCPU(&both))
	move(threads, &both, &one)
	watch(jvm, deadline, 100*time.Millisecond, func(procs.Process) bool { return false })
	// The user may have given the JVM other CPUs meanwhile.
	if p, alive := procs.Find(jvm); alive && unix.SchedGetaffinity(p.PID, &both) == nil {
		move(compilerThreads(p), &one, &both)
	}
}

// watch returns once the JVM is done or has ended, or at the deadline.
func watch(jvm string, deadline time.Time, poll time.Duration, done func(procs.Process) bool) {
	for ; time.Now().Before(deadline); time.Sleep(poll) {
		if p, alive := procs.Find(jvm); !alive || done(p) {
			return
		}
	}
}

// compilerThreads returns the names of a JVM's compiler threads by their ids.
func compilerThreads(jvm procs.Process) map[int]string {
	names := map[int]string{}
	threads, _ := os.ReadDir(jvm.Path("task")) // It may have ended.
	for _, thread := range threads {
		if name := string(jvm.Read("task/" + thread.Name() + "/comm")); slices.Contains(compilers, name) {
			tid, _ := strconv.Atoi(thread.Name())
			names[tid] = name
		}
	}
	return names
}

// batch leaves alone a policy that the user chose, and keeps the nice value.
func batch(tid int) {
	if attr, err := unix.SchedGetAttr(tid, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		_ = unix.SchedSetAttr(tid, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: attr.Nice}, 0) // It only saves time.
	}
}

// randomCPU picks from a set, so that JVMs which start together do not all pick the same.
func randomCPU(set *unix.CPUSet) int {
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus[rand.IntN(len(cpus))]
}

// move leaves alone a thread whose CPUs somebody else has changed.
func move(threads map[int]string, from, to *unix.CPUSet) {
	for tid := range threads {
		var now unix.CPUSet
		if unix.SchedGetaffinity(tid, &now) == nil && now == *from {
			_ = unix.SchedSetaffinity(tid, to) // The thread may have ended.
		}
	}
}
