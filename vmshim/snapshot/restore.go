package snapshot

import (
	"os"
	"os/signal"
	"syscall"

	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/image"
	"classfs/vmshim/snapshot/sandbox"
)

// Restored is a JVM that has been restored, and stands still until it is run.
type Restored struct {
	// Late names the volatile variables that the application read before the
	// snapshot, and that have changed since.
	Late []string

	sandbox   *sandbox.Sandbox
	cachePath string
	snapshot  *snapstore.Snapshot
}

// Restore restores the snapshot that fits a launch, with these changes to its ports. After
// an error nothing of the application has run, so it can be started in the usual way.
func Restore(l Launch, ports image.Ports) (*Restored, error) {
	found, err := l.lookUp()
	if err != nil {
		return nil, err
	}
	// From then on the JVM's arguments show which plain copies it needs.
	defer found.in.Unlock()
	r := &Restored{cachePath: found.in.Cache().Path()}
	restore := sandbox.Restore{Store: found.store, User: l.User, Ports: ports}
	if restore.CRIU, err = sandbox.FindCRIU(); err != nil {
		return nil, err
	}
	if r.snapshot, err = found.find(); err != nil {
		return nil, err
	}
	restore.Snapshot = r.snapshot
	restore.Variables, r.Late = found.env.since(r.snapshot)
	if r.sandbox, err = restore.Start(); err != nil {
		return nil, err
	}
	return r, nil
}

// Run lets the JVM run, passes signals on to it, and returns its exit code,
// or 128 and the signal that ended it.
func (r *Restored) Run() int {
	signals := make(chan os.Signal, 16)
	for _, s := range forwardedSignals() {
		if !signal.Ignored(s) { // An ignored one, as under nohup, stays so.
			signal.Notify(signals, s)
		}
	}
	r.sandbox.Resume()
	go func() {
		for s := range signals {
			r.forward(s.(syscall.Signal))
		}
	}()
	_ = r.snapshot.NoteUse() // The cache may be read-only.
	_ = sidecar.Of(r.cachePath).Count(snapstore.Restores)
	_ = r.sandbox.Cmd.Wait() // The state says how it ended.
	return sandbox.ExitCode(r.sandbox.Cmd.ProcessState.Sys().(syscall.WaitStatus))
}

func forwardedSignals() []syscall.Signal {
	return []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
		syscall.SIGTERM, syscall.SIGCONT, syscall.SIGTSTP, syscall.SIGWINCH, syscall.SIGPWR,
	}
}

func (r *Restored) forward(s syscall.Signal) {
	if s != syscall.SIGTSTP {
		r.sandbox.Signal(s)
		return
	}
	// In a session of its own, the JVM would ignore it.
	r.sandbox.Signal(syscall.SIGSTOP)
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // We may signal ourselves.
}
