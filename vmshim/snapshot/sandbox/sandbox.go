// Package sandbox runs a JVM in PID and mount namespaces of its own, where CRIU
// dumps or restores it. An ordinary user gets a user namespace too. Its process ids are then always free, and the kernel
// ends it with the sandbox's init process.
//
// The init process is this binary again. It ends with the JVM, or as soon as the
// process that started the sandbox does.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// Command is the hidden subcommand by which the binary must call [Init].
const Command = "sandbox"

// The init process gets its connection, and in a restore the image's folder and the JVM's first five descriptors.
const (
	connFd = 3 + iota
	imagesFd
	firstPipeFd
)

// pipes names the JVM's descriptors from 0 on: the standard streams and the agent's.
var pipes = [...]string{"stdin", "stdout", "stderr", "commands", "replies"}

// A Sandbox is the handle that the starting process has on the namespaces.
type Sandbox struct {
	conn
	// Cmd is the init process, whose exit code is the JVM's, or 128 and its signal.
	Cmd *exec.Cmd
}

const self = "/proc/self/exe"

func newSandbox(as *User, args ...string) *Sandbox {
	return &Sandbox{Cmd: &exec.Cmd{Path: self, Args: append([]string{"classfs", Command}, args...), Stderr: os.Stderr, SysProcAttr: attributes(as)}}
}

// Start starts the init process.
func (c *Sandbox) Start() error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	c.conn = conn{os.NewFile(uintptr(ends[0]), "sandbox")}
	theirs := os.NewFile(uintptr(ends[1]), "sandbox")
	defer theirs.Close()
	c.Cmd.ExtraFiles = slices.Insert(c.Cmd.ExtraFiles, 0, theirs)
	if err := c.Cmd.Start(); err != nil {
		return denied(fmt.Errorf("making namespaces: %w", cmp.Or(errors.Unwrap(err), err)))
	}
	return nil
}

// Signal sends a signal to the JVM, unless that has ended.
func (c *Sandbox) Signal(signal syscall.Signal) { c.send(Message{Kind: signalled, signal: signal}) }

// Init is the sandbox's first process. It never returns.
func Init(args []string) {
	w := &initProcess{conn: conn{os.NewFile(connFd, "sandbox")}, commands: make(chan Message, 16)}
	go w.listen()
	// A service manager may signal every process, and our end would kill the JVM in its shutdown.
	// Catching them also keeps the JVM of a dump from inheriting, as under nohup, that they are ignored.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE)
	err := mountProc()
	switch {
	case err != nil:
		err = denied(err)
	case args[0] == "check":
		err = w.check(args[1])
	case args[0] == "restore":
		err = w.restore(args[1])
	default:
		procs.CloseInheritedOnExec() // Nothing of the caller's belongs in an image.
		err = w.take(args[1], args[2], args[3:])
	}
	if err != nil {
		w.send(Message{Kind: Failed, Text: err.Error()})
		os.Exit(1)
	}
	os.Exit(w.code)
}

type initProcess struct {
	conn
	commands chan Message
	code     int
}

func (w *initProcess) listen() {
	for {
		m, err := w.Receive()
		if err != nil {
			os.Exit(1)
		}
		w.commands <- m
	}
}

// mountProc makes /proc agree with getpid, for CRIU and for the JVM.
func mountProc() error {
	if os.Getpid() != 1 {
		return errors.New("this command is for classfs itself")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount /", err)
	}
	return os.NewSyscallError("mount /proc", unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
}

// reap waits for the JVM, and for the orphans that come to us meanwhile.
func reap(pid int) syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		if ended, err := syscall.Wait4(-1, &status, 0, nil); ended == pid || errors.Is(err, unix.ECHILD) {
			return status
		}
	}
}

// ExitCode returns a process's exit code, or 128 and the signal that ended it.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// failure returns the error that an init process has sent in the place of what was expected.
func failure(m Message, err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the process that runs CRIU has ended")
	}
	return cmp.Or(err, errors.New(m.Text))
}
