package train

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
	"classfs/vmshim"
	"classfs/vmshim/builder"
	"classfs/vmshim/jdkhome"
	"classfs/vmshim/queue"
)

// Command calls run to start a command once, such as a start script, and builds the
// archives of all JVMs that it has started. It returns the cache that holds them.
func Command(ctx context.Context, command []string, isServer bool, run func(*exec.Cmd) error) (*cache.Cache, error) {
	path, err := cache.Locate("")
	if err != nil {
		return nil, err
	}
	c, _, err := maintenance.Create(path)
	if err != nil {
		return nil, err
	}
	// The path is absolute, since the command may change its folder.
	if err := errors.Join(vmshim.Redirect(command[0]), os.Setenv("CLASSFS_CACHE", c.Path())); err != nil {
		return nil, err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), jdkhome.TrainVariable+"=1", "CLASSFS_BUILD=off")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// A script may not pass signals on, so a server is stopped as a group. Such a group cannot read a terminal.
	if cmd.SysProcAttr = (&syscall.SysProcAttr{Setpgid: isServer}); !isServer {
		cmd.Stdin = os.Stdin
	}
	if err := run(cmd); err != nil {
		return nil, err
	}
	if len(queue.Queue{Sidecar: sidecar.Of(c.Path())}.Pending()) == 0 {
		return nil, errors.New("the command started no JVM that can have an archive; classfs run --explain shows what each one gets")
	}
	failures, err := builder.Wait(ctx, c)
	if err == nil && len(failures) > 0 {
		err = errors.New("no archive was built for " + failures[0])
	}
	return c, err
}
