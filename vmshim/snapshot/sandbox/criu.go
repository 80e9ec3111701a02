package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/checkpoint-restore/go-criu/v8"
	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"
)

// A session is one run of CRIU.
type session struct {
	*criu.Criu
	options *rpc.CriuOpts
	// scratch is a tmpfs that is mounted nowhere, for the log and whatever else CRIU leaves.
	scratch int
}

const logName = "criu.log"

// newSession takes the open folder of the image. It replaces this process's environment, which CRIU
// inherits: with HOME it would obey a configuration file there, which under --user somebody else can write.
func newSession(program string, images int) (s *session, err error) {
	s = &session{Criu: criu.MakeCriu()}
	if s.scratch, err = newTmpfs(); err != nil {
		return nil, denied(os.NewSyscallError("mount tmpfs", err))
	}
	path := os.Getenv("PATH")
	os.Clearenv()
	if err := cmp.Or(os.Setenv("PATH", path), os.Setenv("XDG_RUNTIME_DIR", descriptorPath(s.scratch))); err != nil {
		return nil, err
	}
	s.SetCriuPath(program)
	s.options = &rpc.CriuOpts{
		ImagesDirFd: new(int32(images)), WorkDirFd: new(int32(s.scratch)), LogFile: new(logName), LogLevel: new(int32(1)),
		// The JVM belongs in the cgroup of whoever restores it.
		ManageCgroupsMode: new(rpc.CriuCgMode_IGNORE),
		NetworkLock:       new(rpc.CriuNetworkLockMethod_SKIP),
		FileLocks:         new(true),
		Unprivileged:      new(os.Geteuid() != 0),
	}
	return s, nil
}

func newTmpfs() (int, error) {
	config, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(config)
	if err := cmp.Or(unix.FsconfigSetString(config, "mode", "700"), unix.FsconfigCreate(config)); err != nil {
		return 0, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
}

// descriptorPath returns a path to a descriptor of the init process, which CRIU can use too.
func descriptorPath(fd int) string { return fmt.Sprint("/proc/1/fd/", fd) }

func (s *session) path(name string) string { return descriptorPath(s.scratch) + "/" + name }

// explain prefers the first error in CRIU's log, which is the cause of the others.
func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	log, _ := os.ReadFile(s.path(logName))
	for _, found := range regexp.MustCompile(`Error \(.*?\): (.*)`).FindAllStringSubmatch(string(log), -1) {
		if !strings.Contains(found[1], "RLIMIT_NOFILE for self") { // It goes on without that.
			return fmt.Errorf("CRIU: %s", strings.TrimSpace(found[1]))
		}
	}
	return fmt.Errorf("CRIU: %w", err)
}

// hooks are called by CRIU while the JVM stands still. An error undoes its work.
type hooks struct {
	criu.NoNotify
	postDump, preRestore func() error
	postRestore          func(pid int) error
}

func (h hooks) PostDump() error             { return h.postDump() }
func (h hooks) PreRestore() error           { return h.preRestore() }
func (h hooks) PostRestore(pid int32) error { return h.postRestore(int(pid)) }
