package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/cache/snapstore"
)

const (
	connectionAdvice = "open it later, or close it in org.crac's beforeCheckpoint"
	fileAdvice       = "only a log that is appended to and not locked can stay open; close it in org.crac's beforeCheckpoint"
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
		if errors.Is(err, unix.EBADF) { // It was closed just now.
			continue
		}
		if err != nil {
			return os.NewSyscallError("pidfd_getfd", err)
		}
		visit(number, fd)
		_ = unix.Close(fd) // The original stays.
	}
	return err
}

// checkOpenFiles returns the logs of a process, and names all else that it has open and that
// no restore could go on with. positioned tells of a descriptor that is not only appended to.
func checkOpenFiles(pid int, positioned func(number int) bool) (logs []snapstore.Log, err error) {
	var problems []error
	p := procs.Process{PID: pid}
	err = eachDescriptor(pid, func(number, fd int) {
		file, written := writtenFile(fd)
		locked := written && bytes.Contains(p.Read(fmt.Sprint("fdinfo/", number)), []byte("\nlock:"))
		switch peer := peerOf(fd); {
		case peer != "":
			problems = append(problems, fmt.Errorf("descriptor %d is a connection to %s (%s)", number, peer, connectionAdvice))
		case !written:
		case locked || !file.isLog(positioned(number)):
			problems = append(problems, fmt.Errorf("descriptor %d is %s, open for writing (%s)", number, file.Path, fileAdvice))
		case !slices.Contains(logs, file.Log):
			logs = append(logs, file.Log)
		}
	})
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(p.Read("maps"))) {
		_, path, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if mode := strings.Fields(line)[1]; isFile && mode[1] == 'w' && mode[3] == 's' && !strings.HasSuffix(path, " (deleted)") {
			problems = append(problems, fmt.Errorf("/%s is mapped for writing", path))
		}
	}
	// CRIU would restore the file and its mappings apart, as it may not use /proc/PID/map_files there.
	if bytes.Contains(p.Read("maps"), []byte(" /memfd:")) && inUserNamespace() {
		problems = append(problems, errors.New("a memfd is mapped, as under ZGC (only root can take such a snapshot, with --user if need be)"))
	}
	children, _ := fs.Glob(os.DirFS(p.Path("")), "task/*/children")
	for _, list := range children {
		for child := range strings.FieldsSeq(string(p.Read(list))) {
			pid, _ := strconv.Atoi(child)
			problems = append(problems, fmt.Errorf("the child process %s is running", strings.TrimSpace(string(procs.Process{PID: pid}.Read("comm")))))
		}
	}
	return logs, errors.Join(problems...)
}

// peerOf returns "" for all but a connected socket.
func peerOf(fd int) string {
	peer, _ := unix.Getpeername(fd)
	if address := inetAddress(peer); address.IsValid() {
		return address.String()
	}
	if local, ok := peer.(*unix.SockaddrUnix); ok && len(local.Name) > 1 { // The JDK keeps a nameless pair of its own.
		return local.Name
	}
	return ""
}
