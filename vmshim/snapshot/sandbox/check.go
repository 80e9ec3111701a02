package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/vmshim/process"
)

// CRIU is the installed program.
type CRIU struct {
	Path string
	// Version is such as 40201 for 4.2.1. Only [CheckedCRIU] sets it.
	Version int
}

const (
	oldestCRIU = 31900 // Earlier ones cannot skip the network lock.
	testedCRIU = 40200

	installAdvice = "on Debian or Ubuntu, /usr/lib/classfs/install-criu installs one that works"
	manualAdvice  = `see "What snapshots need" in snapshots.md`
)

// FindCRIU looks on PATH, and where packages put it: an ordinary user's PATH lacks sbin.
func FindCRIU() (CRIU, error) {
	for _, name := range []string{"criu", "/usr/local/sbin/criu", "/usr/sbin/criu"} {
		if path, err := exec.LookPath(name); err == nil {
			return CRIU{Path: path}, nil
		}
	}
	return CRIU{}, errors.New("there is no criu on PATH: " + installAdvice)
}

func (c *CRIU) versionText() string { return fmt.Sprintf("%d.%d", c.Version/10000, c.Version/100%100) }

// Warning returns what the user should know about a version that has passed the check, or "".
func (c *CRIU) Warning() string {
	if c.Version >= testedCRIU {
		return ""
	}
	return fmt.Sprintf("CRIU %s may fail on a new kernel: %s", c.versionText(), installAdvice)
}

// CheckedCRIU is [FindCRIU], and reports in a few milliseconds what would keep a dump,
// or a restore as that user, from working.
func CheckedCRIU(as *User) (CRIU, error) {
	c, err := FindCRIU()
	if err == nil {
		err = c.check(as)
	}
	return c, err
}

func (c *CRIU) check(as *User) error {
	// CRIU must suspend the filter of the process that it dumps, which no filtered process may do.
	if process.HasSeccomp() {
		return errors.New("a seccomp filter is active, under which CRIU cannot take a snapshot: " + manualAdvice)
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); strings.TrimSpace(string(scope)) == "3" {
		return errors.New("kernel.yama.ptrace_scope is 3, which forbids the ptrace that CRIU needs")
	}
	s := newSandbox(as, "check", c.Path)
	if err := s.Start(); err != nil {
		return err
	}
	m, err := s.Receive()
	if s.Abandon(); m.Kind != succeeded {
		return failure(m, err)
	}
	if c.Version, _ = strconv.Atoi(m.Text); c.Version < oldestCRIU {
		return fmt.Errorf("%s is CRIU %s, and snapshots need 3.19 or later: %s", c.Path, c.versionText(), installAdvice)
	}
	return nil
}

// check does in the init process what a restore does before it needs an image.
func (w *initProcess) check(program string) error {
	s, err := newSession(program, -1)
	if err != nil {
		return err
	}
	if s.options.GetUnprivileged() {
		if err := setClocks(readClock(unix.CLOCK_MONOTONIC), readClock(unix.CLOCK_BOOTTIME)); err != nil {
			return denied(err)
		}
	}
	version, err := s.GetCriuVersion()
	if errors.Is(err, unix.EINVAL) { // An older kernel refuses vfork with a new time namespace.
		return errors.New("an application that does not run as root needs Linux 6.2 or later")
	}
	if err != nil {
		return fmt.Errorf("%s does not run: %w: %s", program, err, installAdvice)
	}
	w.send(Message{Kind: succeeded, Text: strconv.Itoa(version)})
	return nil
}

// denied adds to an error about namespaces or mounts what would permit them.
func denied(err error) error {
	switch {
	case !errors.Is(err, os.ErrPermission) && !errors.Is(err, unix.ENOSPC):
		return err
	case os.Geteuid() == 0:
		return fmt.Errorf("%w: root needs CAP_SYS_ADMIN, which an ordinary user does not; %s", err, manualAdvice)
	}
	for _, setting := range [][3]string{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "10000"},
	} {
		name, off, on := setting[0], setting[1], setting[2]
		if value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")); strings.TrimSpace(string(value)) == off {
			return fmt.Errorf("%w: user namespaces are off; have root run sysctl %s=%s, or classfs with --user", err, name, on)
		}
	}
	return fmt.Errorf("%w: a container must allow user namespaces and leave /proc unmasked; %s", err, manualAdvice)
}
