// Package trace finds out which files a process reads or looks for, by following
// its system calls. That sees native code as well as Java, and leaves nothing in
// the process that would slow a restored one.
package trace

import (
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

// A Process is a child whose threads are traced, but not its children.
type Process struct {
	PID int

	files    files
	stopping atomic.Bool
	tracer   int // It is a thread id.
	// done is closed when tracing ends, and status is set if that is because the process did.
	done   chan struct{}
	status *syscall.WaitStatus
}

// Start starts a program in a session of its own.
func Start(args []string, descriptors []uintptr) (*Process, error) {
	p := &Process{files: newFiles(), done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// It is never unlocked: the thread then ends with us, which lets all tracees go.
		runtime.LockOSThread()
		defer close(p.done)
		p.tracer = unix.Gettid()
		err := p.start(args, descriptors)
		if started <- err; err == nil {
			p.follow()
		}
	}()
	return p, <-started
}

func (p *Process) start(args []string, descriptors []uintptr) (err error) {
	if err := keepCapabilitiesFromChildren(); err != nil {
		return err
	}
	p.PID, err = syscall.ForkExec(args[0], args, &syscall.ProcAttr{
		Env: os.Environ(), Files: descriptors, Sys: &syscall.SysProcAttr{Ptrace: true, Setsid: true},
	})
	if err != nil {
		return &os.PathError{Op: "exec", Path: args[0], Err: err}
	}
	p.files.look(args[0], snapstore.Content)
	_, err = unix.Wait4(p.PID, nil, 0, nil)
	const options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	return errors.Join(err, unix.PtraceSetOptions(p.PID, options), unix.PtraceSyscall(p.PID, 0))
}

// keepCapabilitiesFromChildren empties this thread's inheritable set, and so its ambient one.
func keepCapabilitiesFromChildren() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}

func (p *Process) follow() {
	for !p.stopping.Load() {
		var status syscall.WaitStatus
		thread, err := syscall.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		switch {
		case err != nil: // A signal has interrupted the wait.
		case status.Stopped():
			_ = unix.PtraceSyscall(thread, p.stopped(thread, status)) // It may have been killed.
		case thread == p.PID:
			p.status = &status
			return
		}
	}
}

// stopped returns the signal that a thread goes on with.
func (p *Process) stopped(thread int, status syscall.WaitStatus) int {
	switch signal := status.StopSignal(); {
	case signal == unix.SIGTRAP|0x80:
		var info struct { // This is ptrace_syscall_info, as it is on entry.
			op     uint8
			_      [23]byte
			number uint64
			args   [6]uint64
		}
		_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
		if errno == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY {
			p.files.enter(thread, info.number, info.args)
		}
		return 0
	case signal == unix.SIGSTOP, status.TrapCause() > 0: // This is a new thread, or the event of one.
		return 0
	default:
		return int(signal)
	}
}

// Release ends the tracing.
func (p *Process) Release() {
	p.stopping.Store(true)
	for unix.Tgkill(os.Getpid(), p.tracer, 0) == nil {
		_ = unix.Kill(p.PID, unix.SIGCONT) // This wakes the tracer.
		time.Sleep(time.Millisecond)
	}
	<-p.done
	_ = unix.Kill(p.PID, unix.SIGCONT) // A new thread may have been let go with its SIGSTOP.
}

// Inputs returns what a released process has seen of files, if it has these logs open.
func (p *Process) Inputs(logs []snapstore.Log) ([]snapstore.Input, error) {
	return p.files.inputs(logs)
}

// Deleted returns the files that a released process had mapped when it deleted them.
func (p *Process) Deleted() []*os.File { return slices.Collect(maps.Values(p.files.deleted)) }

// Positioned reports whether a released process has used a descriptor anywhere but at its end.
func (p *Process) Positioned(fd int) bool { return p.files.positioned[fd] }

// Wait returns when tracing has ended: with the process's status if it has too, or else nil.
func (p *Process) Wait() *syscall.WaitStatus {
	<-p.done
	return p.status
}
