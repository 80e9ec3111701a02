package daemon

import (
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A killed server cannot end while one of its threads waits in the kernel for a
// lock that an unanswered request holds, and so its socket stays open. It
// therefore makes an idle thread the owner of the device, which for a file
// without signals means nothing else, and the keeper watches that thread end.

// owner is struct f_owner_ex of fcntl(2). Kind 0 is a thread.
type owner struct{ kind, id int32 }

func (o *owner) fcntl(device *os.File, command uintptr) error {
	if _, _, errno := unix.Syscall(unix.SYS_FCNTL, device.Fd(), command, uintptr(unsafe.Pointer(o))); errno != 0 {
		return os.NewSyscallError("fcntl", errno)
	}
	return nil
}

func startPulse(device *os.File) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // the first thread stays until all others have gone
			started <- startPulse(device)
			runtime.UnlockOSThread()
			return
		}
		started <- (&owner{id: int32(unix.Gettid())}).fcntl(device, unix.F_SETOWN_EX)
		select {}
	}()
	return <-started
}

// watchPulse ends the reading from a server's socket once its pulse has
// stopped. It returns when done is closed.
func watchPulse(device, socket *os.File, done <-chan struct{}) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-done:
			return
		case <-ticks:
			if o := new(owner); o.fcntl(device, unix.F_GETOWN_EX) == nil && o.id == 0 {
				_ = unix.Shutdown(int(socket.Fd()), unix.SHUT_RD) // tried again at the next tick
			}
		}
	}
}
