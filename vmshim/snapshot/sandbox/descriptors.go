package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// eachDescriptor calls visit with the number and a duplicate of each that a process has.
func eachDescriptor(pid int, visit func(number, fd int)) error {
	handle, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return os.NewSyscallError("pidfd_open", err)
	}
	defer unix.Close(handle)
	entries, err := os.ReadDir(procs.Process{PID: pid}.Path("fd"))
	for _, entry := range entries {
		number, _ := strconv.Atoi(entry.Name())
		fd, err := unix.PidfdGetfd(handle, number, 0)
		if errors.Is(err, unix.EBADF) { // it was closed just now
			continue
		}
		if err != nil {
			return os.NewSyscallError("pidfd_getfd", err)
		}
		visit(number, fd)
		_ = unix.Close(fd) // the original stays
	}
	return err
}

// checkClosed names all that a process has open and that no restore could go on with.
func checkClosed(pid int) error {
	var problems []error
	err := eachDescriptor(pid, func(number, fd int) {
		if what := describe(fd); what != "" {
			problems = append(problems, fmt.Errorf("descriptor %d is %s", number, what))
		}
	})
	if err != nil {
		return err
	}
	p := procs.Process{PID: pid}
	for line := range strings.Lines(string(p.Read("maps"))) {
		_, path, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if mode := strings.Fields(line)[1]; isFile && mode[1] == 'w' && mode[3] == 's' && !strings.HasSuffix(path, " (deleted)") {
			problems = append(problems, fmt.Errorf("/%s is mapped for writing", path))
		}
	}
	children, _ := fs.Glob(os.DirFS(p.Path("")), "task/*/children")
	for _, list := range children {
		for child := range strings.FieldsSeq(string(p.Read(list))) {
			pid, _ := strconv.Atoi(child)
			problems = append(problems, fmt.Errorf("the child process %s is running", strings.TrimSpace(string(procs.Process{PID: pid}.Read("comm")))))
		}
	}
	return errors.Join(problems...)
}

// describe returns "" for a descriptor that can be restored, as a listening socket can.
func describe(fd int) string {
	var st unix.Stat_t
	flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	onDisk := strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "/memfd:") // ZGC's heap is one
	if onDisk && unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG && flags&unix.O_ACCMODE != unix.O_RDONLY {
		return path + ", open for writing"
	}
	peer, _ := unix.Getpeername(fd)
	if address := inetAddress(peer); address.IsValid() {
		return "a connection to " + address.String()
	}
	if local, ok := peer.(*unix.SockaddrUnix); ok && len(local.Name) > 1 { // the JDK keeps a nameless pair of its own
		return "a connection to " + local.Name
	}
	return ""
}
