package daemon

import (
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A killed server cannot exit while one of its threads waits in the kernel for a lock that an unanswered
// request holds, so its socket stays open. The server therefore makes an idle thread, the liveness thread, the
// device's owner for SIGIO. That has no other effect, and it lets the watchdog see the thread end.

// fileOwner is struct f_owner_ex of fcntl(2). Kind 0 is a thread.
type fileOwner struct{ kind, id int32 }

func (o *fileOwner) fcntl(device *os.File, command uintptr) error {
	if _, _, errno := unix.Syscall(unix.SYS_FCNTL, device.Fd(), command, uintptr(unsafe.Pointer(o))); errno != 0 {
		return os.NewSyscallError("fcntl", errno)
	}
	return nil
}

func startLivenessThread(device *os.File) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // The main thread will not do, since it exits last.
			started <- startLivenessThread(device)
			runtime.UnlockOSThread()
			return
		}
		started <- (&fileOwner{id: int32(unix.Gettid())}).fcntl(device, unix.F_SETOWN_EX)
		select {}
	}()
	return <-started
}

// watchLiveness shuts down reading from a server's socket once its liveness thread has ended. It returns when
// done is closed.
func watchLiveness(device, socket *os.File, done <-chan struct{}) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-done:
			return
		case <-ticks:
			if o := new(fileOwner); o.fcntl(device, unix.F_GETOWN_EX) == nil && o.id == 0 {
				_ = unix.Shutdown(int(socket.Fd()), unix.SHUT_RD) // The next tick tries again.
			}
		}
	}
}
