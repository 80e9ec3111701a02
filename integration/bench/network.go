package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// offline is set once this process has a network namespace of its own.
const offline = "CLASSFS_BENCH_OFFLINE"

// measureOffline is [measure] where no other machine can reach the applications.
// Without the right to that, it leaves out those that would be exposed.
func measureOffline(o *options) error {
	if os.Getenv(offline) != "" {
		if err := raiseLoopback(); err != nil {
			return err
		}
		return measure(o)
	}
	unshare, err := exec.LookPath("unshare")
	if err == nil {
		err = exec.Command(unshare, "--net", "true").Run()
	}
	if err == nil {
		return syscall.Exec(unshare, append([]string{"unshare", "--net"}, os.Args...), append(os.Environ(), offline+"=1"))
	}
	fmt.Fprintln(os.Stderr, "bench: only root can give S3Mock the network namespace that it needs, so it is left out")
	o.apps = filter(o.apps, func(a app) bool { return !a.exposed })
	return measure(o)
}

func raiseLoopback() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request), unix.Close(fd))
}
