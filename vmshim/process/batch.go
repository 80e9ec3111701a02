package process

import (
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// BatchCommand is the hidden subcommand by which the binary must call [Batch].
const BatchCommand = "batch"

// compilers holds the names of the JIT compilers' threads, as far as the kernel keeps them.
var compilers = []string{"C1 CompilerThre\n", "C2 CompilerThre\n"}

// BatchCompilers has the compiler threads of the JVM that this process is about
// to become scheduled as batch work. Such a thread keeps its share of the CPUs,
// so there is nothing to give back; but when the application hands it a method,
// as a start does thousands of times, it does not take the CPU away at once.
func BatchCompilers() error {
	return Detach(nil, BatchCommand, procs.Self())
}

// CanBatch reports whether this is a place for [BatchCompilers]. A filter may
// kill the helper, which would leave a core dump in the journal at each start.
func CanBatch() bool { return CanDetach() && !HasSeccomp() }

// HasSeccomp reports whether this process has a filter on its system calls.
func HasSeccomp() bool {
	mode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return mode > 0
}

// Batch is the helper's part. It ends once the JVM has started both compilers,
// whose further threads inherit from these.
func Batch(jvm string) {
	const timeout, poll = 10 * time.Second, 10 * time.Millisecond
	found := map[string]bool{}
	for deadline := time.Now().Add(timeout); len(found) < len(compilers) && time.Now().Before(deadline); time.Sleep(poll) {
		p, alive := procs.Find(jvm)
		if !alive {
			return
		}
		threads, _ := os.ReadDir(p.Path("task"))
		for _, thread := range threads {
			if name := string(p.Read("task/" + thread.Name() + "/comm")); slices.Contains(compilers, name) {
				tid, _ := strconv.Atoi(thread.Name())
				batch(tid)
				found[name] = true
			}
		}
	}
}

// batch leaves alone a policy that the user chose, and keeps the nice value.
func batch(tid int) {
	if attr, err := unix.SchedGetAttr(tid, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		_ = unix.SchedSetAttr(tid, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: attr.Nice}, 0) // it only saves time
	}
}
