package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/image"
)

var errAbandoned = errors.New("the restore is not wanted")

// restore is the init process's part of a restore. It returns when the JVM has ended.
func (w *initProcess) restore(criu string) error {
	unix.CloseOnExec(connFd)
	unix.CloseOnExec(imagesFd)
	s, err := newSession(criu, imagesFd)
	if err != nil {
		return err
	}
	first := <-w.commands
	if first.Kind != begin {
		return errAbandoned
	}
	if key := first.Process.AttachKey; key != "" {
		socket, cleanUp, err := newAttachSocket(first.Process.PID)
		if err != nil {
			return err
		}
		defer cleanUp()
		s.inherit(key, socket)
	}
	if err := s.prepareRestore(first.Process, first.ports); err != nil {
		return err
	}
	var pid int
	err = s.Restore(s.options, hooks{preRestore: s.offerProbe(first.kernelProbe), postRestore: func(restoredPID int) error {
		inheritLimits(restoredPID)
		probe, _ := os.ReadFile(s.path(probeName)) // CRIU may keep it elsewhere.
		if w.send(Message{Kind: succeeded, kernelProbe: probe}); (<-w.commands).Kind != resume {
			return errAbandoned
		}
		pid = restoredPID
		return nil
	}})
	// Our copies would keep a rotated log on the disk, the folder locked and a pipe from ending.
	for _, inherited := range s.options.InheritFd {
		_ = unix.Close(int(inherited.GetFd())) // We have written nothing.
	}
	_ = unix.Close(imagesFd)
	switch {
	case err != nil && pid == 0:
		return s.explain(err)
	case err != nil:
		w.code = exitCodeAfterFailure(pid, s.explain(err))
		return nil
	}
	go func() {
		for m := range w.commands {
			_ = unix.Kill(pid, m.signal) // It may have ended.
		}
	}()
	w.code = ExitCode(reap(pid))
	return nil
}

// inherit has CRIU give the JVM this descriptor for the file that the image calls key.
func (s *session) inherit(key string, fd int) {
	s.options.InheritFd = append(s.options.InheritFd, &rpc.InheritFd{Key: &key, Fd: new(int32(fd))})
}

func (s *session) prepareRestore(p snapstore.Process, ports image.Ports) error {
	// CRIU holds a descriptor for each mapping, and Go would give it our caller's soft limit.
	var files syscall.Rlimit
	if syscall.Getrlimit(unix.RLIMIT_NOFILE, &files) == nil {
		_ = syscall.Setrlimit(unix.RLIMIT_NOFILE, &files) // The lower limit is mostly enough.
	}
	s.options.RstSibling = new(true)
	s.options.TcpClose = new(true) // A connection that had ended may still have had its descriptor.
	// For a named pipe CRIU takes any descriptor as it is. An unnamed one it would open anew.
	for i, name := range pipes {
		s.inherit(strings.TrimPrefix(filepath.Join(p.Pipes, name), "/"), firstPipeFd+i)
	}
	memory, err := unix.Openat(imagesFd, snapstore.MemoryFile, unix.O_RDONLY, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: snapstore.MemoryFile, Err: err}
	}
	s.inherit(image.MemoryKey, memory)
	for i, log := range p.Logs {
		fd, err := reopen(log)
		if err != nil {
			return err
		}
		s.inherit(image.LogKey(i), fd)
	}
	if len(ports) > 0 {
		if err := image.Publish(descriptorPath(imagesFd), descriptorPath(s.scratch), ports); err != nil {
			return err
		}
		s.options.ImagesDirFd = s.options.WorkDirFd
	}
	if err := removeGhostFiles(p.Deleted); err != nil {
		return err
	}
	if s.options.GetUnprivileged() {
		return setClocks(p.Monotonic, p.Boottime)
	}
	return nil
}

// exitCodeAfterFailure returns the exit code of a JVM that CRIU has failed to let go. That is no
// failure if the first threads that it did let go have ended the process.
func exitCodeAfterFailure(pid int, why error) int {
	_ = unix.Kill(pid, unix.SIGKILL) // One that is exiting keeps its code.
	status := reap(pid)
	if status.Signaled() {
		_, _ = os.Stderr.WriteString("classfs: " + why.Error() + "\n") // Nobody reads the connection any more.
	}
	return ExitCode(status)
}

// removeGhostFiles clears the names under which CRIU makes deleted files again for a
// moment. Restores take turns at that, and one that was killed may have left them.
func removeGhostFiles(deleted []string) error {
	if len(deleted) == 0 {
		return nil
	}
	if err := unix.Flock(imagesFd, unix.LOCK_EX); err != nil {
		return os.NewSyscallError("flock", err)
	}
	// CRIU numbers them from 1. Listing their folder, which is often /tmp, would take milliseconds.
	for id := 1; unix.Faccessat(imagesFd, fmt.Sprintf("ghost-file-%x.img", id), unix.F_OK, 0) == nil; id++ {
		for _, path := range deleted {
			_ = os.Remove(fmt.Sprintf("%s.cr.%x.ghost", path, id)) // If that fails, CRIU names the file.
		}
	}
	return nil
}
