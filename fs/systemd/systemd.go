// Package systemd speaks sd_notify(3) and sd_listen_fds(3), with the passing of
// descriptors that go-systemd lacks.
package systemd

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

const socketVariable = "NOTIFY_SOCKET"

// Supervised reports whether a service manager listens to this process.
func Supervised() bool { return os.Getenv(socketVariable) != "" }

// Notify tells the service manager, if there is one, of assignments such as "READY=1".
func Notify(assignments ...string) error { return send(nil, assignments...) }

// Store has the service manager, if there is one, hold file and give it to the
// service's next start. The name may have 255 ASCII characters, but no colon.
func Store(name string, file *os.File) error {
	return send(syscall.UnixRights(int(file.Fd())), "FDSTORE=1", "FDNAME="+name)
}

// Stored returns what an earlier start gave to [Store], or nil. The file's name
// is the one that it was stored under. It must be called only once.
func Stored() *os.File {
	if os.Getenv("LISTEN_PID") != strconv.Itoa(os.Getpid()) || os.Getenv("LISTEN_FDS") != "1" {
		return nil
	}
	const first = 3
	syscall.CloseOnExec(first)
	return os.NewFile(first, os.Getenv("LISTEN_FDNAMES"))
}

func send(rights []byte, assignments ...string) error {
	if !Supervised() {
		return nil
	}
	address := os.Getenv(socketVariable)
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer syscall.Close(fd)
	if err := syscall.Sendmsg(fd, []byte(strings.Join(assignments, "\n")), rights, &syscall.SockaddrUnix{Name: address}, 0); err != nil {
		return &os.PathError{Op: "notifying systemd at", Path: address, Err: err}
	}
	return nil
}
