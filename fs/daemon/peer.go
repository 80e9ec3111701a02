package daemon

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"classfs/cache/procs"
	"classfs/cache/sidecar"
	"classfs/fs"
)

// Command is the hidden subcommand by which the binary must call [Run]. Its
// arguments and descriptors stay as they are from release to release, because a
// watchdog starts whichever server is installed:
//
//	classfs serve ROLE CACHE DIR INIT   3: /dev/fuse, 4: a socket to the peer
const Command = "serve"

type role string

const (
	server   role = "server"
	watchdog role = "keeper" // Watchdogs and servers of other releases pass and expect this word.
)

// readyLine is the first thing that a server writes to its watchdog. Its log follows.
const readyLine = "ready\n"

// A daemon is either process of a mount: the server or the watchdog. Each is the other's peer.
type daemon struct {
	conn      fs.Connection
	cachePath string
	Settings
}

// Run is the main function of a process that its peer started.
func Run(ctx context.Context, args []string) error {
	if len(args) != 4 {
		return errors.New("this command is started by classfs mount")
	}
	initRequest, err := hex.DecodeString(args[3])
	if err != nil {
		return err
	}
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	d := daemon{fs.Connection{Device: os.NewFile(3, "/dev/fuse"), Dir: args[2], InitRequest: initRequest}, args[1], inheritedSettings()}
	peer := os.NewFile(4, "peer")
	_ = os.WriteFile("/proc/self/comm", []byte("classfs"), 0) // Otherwise top shows it as "exe".
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	if role(args[0]) == watchdog {
		return d.superviseServer(ctx, peer, os.Stderr)
	}
	signal.Reset(syscall.SIGTERM, syscall.SIGINT)
	return d.serve(peer)
}

// installedBinary returns the path that this binary was started from. After an upgrade, a newer binary is
// there.
func installedBinary() string {
	path, _ := os.Executable()
	return path
}

// runningBinary names this process's own binary, even if it has been deleted.
const runningBinary = "/proc/self/exe"

// spawn starts a peer and returns our end of the socket by which each notices the other's death.
func (d daemon) spawn(r role, binary string) (*os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if err := d.start(r, binary, theirs); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return ours, nil
}

func (d daemon) start(r role, binary string, socket *os.File) error {
	cmd := &exec.Cmd{
		Path:       binary,
		Args:       []string{"classfs", Command, string(r), d.cachePath, d.conn.Dir, hex.EncodeToString(d.conn.InitRequest)},
		Dir:        "/",
		Env:        append(os.Environ(), d.environ()...),
		ExtraFiles: []*os.File{d.conn.Device, socket},
		// The peer gets its own session, so that a signal to this process group does not kill both.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if log, err := sidecar.Of(d.cachePath).OpenLog("mount"); err == nil { // A read-only cache has no log.
		defer log.Close()
		cmd.Stderr = log
	}
	// Our parent may be waiting for an inherited pipe to close, so the peer must not hold it.
	procs.CloseInheritedOnExec()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting the %s: %w", r, err)
	}
	go cmd.Wait() //nolint:errcheck // This only reaps the peer. The socket reports its end.
	return nil
}
