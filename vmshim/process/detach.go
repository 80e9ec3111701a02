package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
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
// starts it and ends at once. It runs at idle priority, and gets no descriptor
// of ours, and of the environment only env.
func Detach(env []string, args ...string) error {
	if !CanDetach() {
		return errors.New("this process adopts orphans")
	}
	return self(env, append([]string{DetachCommand}, args...)).Run()
}

// Orphan is the process in between.
func Orphan(args []string) error {
	// Whoever started the launcher may be waiting for the end of a pipe.
	if err := unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return err
	}
	_ = yield() // a sandbox may forbid it, and the work is still wanted
	return self(os.Environ(), args).Start()
}

func self(env, args []string) *exec.Cmd {
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{"classfs"}, args...),
		Env: append([]string{}, env...), Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// yield gives this thread, and all that it starts, only what CPU and disk time
// nobody else wants, and makes the process the OOM killer's first choice.
func yield() error {
	const whoProcess, classIdle = 1, 3 << 13
	_, _, errno := unix.Syscall(unix.SYS_IOPRIO_SET, whoProcess, 0, classIdle)
	var ioErr error
	if errno != 0 {
		ioErr = errno
	}
	return errors.Join(
		ioErr,
		unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: 19}, 0),
		os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0),
	)
}
