package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A User is somebody else, as whom root runs an application.
type User struct {
	Name, Home string
	Credential syscall.Credential
}

// LookUpUser finds a user by name or number. It returns nil for no name, and for the caller's own.
func LookUpUser(name string) (*User, error) {
	if name == "" {
		return nil, nil
	}
	found, err := user.Lookup(name)
	if err != nil {
		if found, err = user.LookupId(name); err != nil {
			return nil, fmt.Errorf("/etc/passwd has no user %s", name)
		}
	}
	if found.Uid == strconv.Itoa(os.Geteuid()) {
		return nil, nil
	}
	if os.Geteuid() != 0 {
		return nil, errors.New("only root can run an application as another user")
	}
	groups, err := found.GroupIds()
	var ids []uint32
	for _, text := range append([]string{found.Uid, found.Gid}, groups...) {
		id, parseErr := strconv.ParseUint(text, 10, 32)
		ids, err = append(ids, uint32(id)), cmp.Or(err, parseErr)
	}
	if err != nil {
		return nil, fmt.Errorf("user %s: %w", name, err)
	}
	slices.Sort(ids[2:])
	return &User{found.Username, found.HomeDir, syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: slices.Compact(ids[2:])}}, nil
}

// Environ returns our environment as the user's application gets it. u may be nil.
func (u *User) Environ() []string {
	if u == nil {
		return os.Environ()
	}
	others := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "HOME" || name == "USER" || name == "LOGNAME"
	})
	return append(others, "HOME="+u.Home, "USER="+u.Name, "LOGNAME="+u.Name)
}

// Exec replaces this process with classfs again, run by the user with these arguments.
func (u *User) Exec(args ...string) error {
	var groups []int
	for _, id := range u.Credential.Groups {
		groups = append(groups, int(id))
	}
	if err := cmp.Or(syscall.Setgroups(groups), syscall.Setgid(int(u.Credential.Gid)), syscall.Setuid(int(u.Credential.Uid))); err != nil {
		return fmt.Errorf("becoming %s: %w", u.Name, err)
	}
	return os.NewSyscallError("exec", syscall.Exec(self, append([]string{"classfs"}, args...), u.Environ()))
}

// capabilities are those of an init process that is not root. None of them overrides the
// permissions of a file, so CRIU opens and makes only what the user could. With CAP_SETUID
// it would try to become root.
func capabilities() []uintptr {
	return []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_CHECKPOINT_RESTORE, unix.CAP_SETPCAP, unix.CAP_SYS_TIME}
}

// attributes returns how to start an init process, which runs as the caller if as is nil.
func attributes(as *User) *syscall.SysProcAttr {
	// In its own session it gets no signal from a terminal but through us.
	a := &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS}
	switch uid, gid := os.Geteuid(), os.Getegid(); {
	case as != nil:
		a.Credential, a.AmbientCaps = &as.Credential, capabilities()
	case uid != 0:
		a.Cloneflags |= unix.CLONE_NEWUSER
		a.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		a.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		a.AmbientCaps = capabilities()
	}
	return a
}
