package process

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// DetachCommand is the hidden subcommand by which the binary must call [Orphan].
const DetachCommand = "detach"

// CanDetach reports whether a helper can be kept from becoming the JVM's child.
// An orphan goes to the nearest subreaper or to PID 1, and no JVM would reap it.
func CanDetach() bool {
	var subreaper int32
	err := unix.Prctl(unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&subreaper)), 0, 0, 0)
	return err == nil && subreaper == 0 && os.Getpid() != 1
}

// Detach runs this binary with args as nobody's child, through a process that
// starts it and ends at once. It gets no descriptor of ours, and of the
// environment only env.
func Detach(env []string, args ...string) error {
	if !CanDetach() {
		return errors.New("this process adopts orphans")
	}
	return self(env, append([]string{DetachCommand}, args...)).Run()
}

// Orphan is the process in between.
func Orphan(args []string) error {
	// Whoever started the launcher may be waiting for the end of a pipe.
	procs.CloseInheritedOnExec()
	return self(os.Environ(), args).Start()
}

func self(env, args []string) *exec.Cmd {
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{"classfs"}, args...),
		Env: append([]string{}, env...), Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// LowerPriority lowers the priority of this process, and of all that it starts, except for
// the calling thread. If idle, they get only what CPU and disk time nobody else
// wants, and otherwise a small share. It also makes them the OOM killer's first
// choice. A sandbox may forbid any of that, and the work is still wanted.
func LowerPriority(idle bool) {
	const whoThread, classIdle = 1, 3 << 13
	attr := unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: 5}
	if idle {
		attr = unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: 19}
	}
	for range 2 { // the first round may miss a thread that starts meanwhile
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			tid, _ := strconv.Atoi(thread.Name())
			if tid == unix.Gettid() {
				continue
			}
			if idle {
				_, _, _ = unix.Syscall(unix.SYS_IOPRIO_SET, whoThread, uintptr(tid), classIdle)
			}
			_ = unix.SchedSetAttr(tid, &attr, 0)
		}
	}
	// A session of its own would otherwise get a full share of the CPUs.
	_ = os.WriteFile("/proc/self/autogroup", []byte(strconv.Itoa(int(attr.Nice))), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
