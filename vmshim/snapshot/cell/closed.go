package cell

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// checkClosed names all that a process has open and that no restore could go on with.
func checkClosed(pid int) error {
	p := procs.Process{PID: pid}
	handle, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return os.NewSyscallError("pidfd_open", err)
	}
	defer unix.Close(handle)
	entries, err := os.ReadDir(p.Path("fd"))
	problems := []error{err}
	for _, entry := range entries {
		number, _ := strconv.Atoi(entry.Name())
		fd, err := unix.PidfdGetfd(handle, number, 0)
		if errors.Is(err, unix.EBADF) { // it was closed just now
			continue
		}
		if err != nil {
			return os.NewSyscallError("pidfd_getfd", err)
		}
		if what := describe(fd); what != "" {
			problems = append(problems, fmt.Errorf("descriptor %d is %s", number, what))
		}
		_ = unix.Close(fd) // a duplicate
	}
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
	var address string
	switch peer := peer.(type) {
	case *unix.SockaddrInet4:
		address = netip.AddrPortFrom(netip.AddrFrom4(peer.Addr), uint16(peer.Port)).String()
	case *unix.SockaddrInet6:
		address = netip.AddrPortFrom(netip.AddrFrom16(peer.Addr).Unmap(), uint16(peer.Port)).String()
	case *unix.SockaddrUnix: // the JDK keeps a nameless pair of its own
		address = strings.TrimSuffix(peer.Name, "@")
	}
	if address == "" {
		return ""
	}
	return "a connection to " + address
}
