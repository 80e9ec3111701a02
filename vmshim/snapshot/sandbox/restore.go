package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/agent"
)

// Restore restores a snapshot of the cache at cachePath with our standard streams,
// and these changes to its environment. The JVM stands still until [Sandbox.Resume].
// After an error it has not run at all.
func Restore(criu, cachePath string, s *snapstore.Snapshot, changes []string) (*Sandbox, error) {
	for _, address := range s.Listening {
		claim, err := claimAddress(address)
		if err != nil {
			return nil, err
		}
		defer claim.Close()
	}
	commands, toAgent, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer commands.Close()
	go func() {
		defer toAgent.Close()
		_ = agent.Message{Kind: agent.Resume, Words: changes}.Send(toAgent) // the restore may fail
	}()
	replies, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer replies.Close()

	c := newSandbox("restore", criu, cachePath, s.Name)
	c.Cmd.ExtraFiles = []*os.File{os.Stdin, os.Stdout, os.Stderr, commands, replies}
	if err := c.Start(); err != nil {
		return nil, err
	}
	if m, err := c.Receive(); m.Kind != restored {
		c.Abandon() // its ports are then free again
		return nil, failure(m, err)
	}
	return c, nil
}

// Abandon ends a JVM that was restored, before it has run.
func (c *Sandbox) Abandon() {
	c.send(Message{Kind: refuse})
	_, _ = c.Cmd.Wait(), c.file.Close() // the init process fails, as it must
}

// Resume lets a JVM that was restored or dumped run.
func (c *Sandbox) Resume() { c.send(Message{Kind: resume}) }

func (w *initProcess) restore(criu string, v snapstore.Store, name string) error {
	unix.CloseOnExec(connFd)
	snapshot, err := v.Named(name)
	if err != nil {
		return err
	}
	s, err := newSession(criu, snapshot.ImageDir())
	if err != nil {
		return err
	}
	if err := s.removeGhostFiles(snapshot.Deleted); err != nil {
		return err
	}
	s.options.RstSibling = new(true)
	s.options.TcpClose = new(true) // a connection that had ended may still have had its descriptor
	// For a named pipe CRIU takes any descriptor as it is. An unnamed one it would open anew.
	for i, name := range pipes {
		key := strings.TrimPrefix(filepath.Join(snapshot.Pipes, name), "/")
		s.options.InheritFd = append(s.options.InheritFd, &rpc.InheritFd{Key: &key, Fd: new(int32(firstPipeFd + i))})
	}
	var pid int
	err = s.Restore(s.options, hooks{preRestore: s.cacheKernelProbe(v), postRestore: func(restoredPID int) error {
		inheritLimits(restoredPID)
		if w.send(Message{Kind: restored}); (<-w.commands).Kind != resume {
			return errors.New("it is not wanted")
		}
		pid = restoredPID
		return nil
	}})
	_ = unix.Close(s.images) // and so unlocks them
	if err != nil && pid == 0 {
		return s.explain(err)
	}
	if err != nil {
		w.code = exitCodeAfterFailure(pid, s.explain(err))
		return nil
	}
	go func() {
		for m := range w.commands {
			_ = unix.Kill(pid, m.signal) // it may have ended
		}
	}()
	w.code = ExitCode(reap(pid))
	return nil
}

// exitCodeAfterFailure returns the exit code of a JVM that CRIU has failed to let go. That is no
// failure if the first threads that it did let go have ended the process.
func exitCodeAfterFailure(pid int, why error) int {
	_ = unix.Kill(pid, unix.SIGKILL) // one that is exiting keeps its code
	status := reap(pid)
	if status.Signaled() {
		_, _ = os.Stderr.WriteString("classfs: " + why.Error() + "\n") // nobody reads the connection any more
	}
	return ExitCode(status)
}

// removeGhostFiles clears the names under which CRIU makes deleted files again for a
// moment. Restores take turns at that, and one that was killed may have left them.
func (s *session) removeGhostFiles(deleted []string) error {
	if len(deleted) == 0 {
		return nil
	}
	if err := unix.Flock(s.images, unix.LOCK_EX); err != nil {
		return os.NewSyscallError("flock", err)
	}
	for _, path := range deleted {
		dir, name := filepath.Split(path)
		ghosts, _ := fs.Glob(os.DirFS(dir), "*.cr.*.ghost")
		for _, ghost := range ghosts {
			if strings.HasPrefix(ghost, name+".cr.") {
				_ = os.Remove(dir + ghost) // else CRIU names it
			}
		}
	}
	return nil
}

// cacheKernelProbe spares CRIU its probe of the kernel, which takes a good part of a
// restore. CRIU keeps the result only if /run is a tmpfs, as in a container it is
// not. So it is shown one until it has started, and the store keeps the result.
func (s *session) cacheKernelProbe(v snapstore.Store) (unmount func() error) {
	const run, name = "/run", "criu.kdat"
	var st unix.Statfs_t
	if unix.Statfs(run, &st) != nil || st.Type == unix.TMPFS_MAGIC {
		return func() error { return nil }
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if probe, current := strings.CutPrefix(string(v.ReadFile(name)), string(boot)); current {
		_ = os.WriteFile(s.path(name), []byte(probe), 0o600) // CRIU checks it, and else probes
	}
	mountErr := unix.MoveMount(s.scratch, "", unix.AT_FDCWD, run, unix.MOVE_MOUNT_F_EMPTY_PATH)
	return func() error {
		if probe, err := os.ReadFile(s.path(name)); err == nil {
			_, _ = v.WriteFile(name, append(boot, probe...)) // the cache may be read-only
		}
		if mountErr != nil {
			return nil //nolint:nilerr // it has only cost time
		}
		return unix.Unmount(run, unix.MNT_DETACH)
	}
}
