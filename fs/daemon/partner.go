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
// keeper starts whichever server is installed:
//
//	classfs serve ROLE CACHE DIR GREETING   3: /dev/fuse, 4: a socket to the partner
const Command = "serve"

type role string

const (
	server role = "server"
	keeper role = "keeper"
)

// readyLine is what a server first writes to its keeper; its log follows.
const readyLine = "ready\n"

// A daemon is either process of a mount.
type daemon struct {
	conn      fs.Connection
	cachePath string
	Settings
}

// Run is the main function of a process that its partner started.
func Run(ctx context.Context, args []string) error {
	if len(args) != 4 {
		return errors.New("this command is started by classfs mount")
	}
	greeting, err := hex.DecodeString(args[3])
	if err != nil {
		return err
	}
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	d := daemon{fs.Connection{Device: os.NewFile(3, "/dev/fuse"), Dir: args[2], Greeting: greeting}, args[1], inheritedSettings()}
	partner := os.NewFile(4, "partner")
	_ = os.WriteFile("/proc/self/comm", []byte("classfs"), 0) // or top shows it as "exe"
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	if role(args[0]) == keeper {
		return d.keep(ctx, partner, os.Stderr)
	}
	signal.Reset(syscall.SIGTERM, syscall.SIGINT)
	return d.serve(partner)
}

// installed is the path that this binary was started from, which an upgrade
// gives to a newer one.
func installed() string {
	path, _ := os.Executable()
	return path
}

// running is this very binary, even if it has been deleted.
const running = "/proc/self/exe"

// spawn starts a partner and returns our end of the socket that both watch.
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
		Args:       []string{"classfs", Command, string(r), d.cachePath, d.conn.Dir, hex.EncodeToString(d.conn.Greeting)},
		Dir:        "/",
		Env:        append(os.Environ(), d.environ()...),
		ExtraFiles: []*os.File{d.conn.Device, socket},
		// Its own session, so that a signal to the partner's group spares it.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if log, err := sidecar.Of(d.cachePath).OpenLog("mount"); err == nil { // a read-only cache has none
		defer log.Close()
		cmd.Stderr = log
	}
	// Whoever started us may be waiting for the end of a pipe that we inherited.
	procs.KeepDescriptors()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting the %s: %w", r, err)
	}
	go cmd.Wait() //nolint:errcheck // only reaps it: the socket tells of its end
	return nil
}
