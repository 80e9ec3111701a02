package daemon

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/mounts"
	"classfs/fs"
)

// connect mounts a filesystem that nobody serves yet. It does so by hand, since
// go-fuse keeps the descriptor to itself.
func connect(cachePath, dir string, o Options) (fs.Connection, error) {
	var options []string
	if o.AllowOther {
		// Open requests never reach the server, so only the kernel can check permissions.
		options = []string{"allow_other", "default_permissions"}
	}
	flags, helperOptions := uintptr(unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV), []string{"ro"}
	if o.NoExec {
		flags, helperOptions = flags|unix.MS_NOEXEC, append(helperOptions, "noexec")
	}
	device, err := mountDirectly(cachePath, dir, flags, options)
	if errors.Is(err, unix.EPERM) {
		device, err = mountByHelper(cachePath, dir, append(helperOptions, options...))
	}
	if err != nil {
		return fs.Connection{}, err
	}
	initRequest := make([]byte, 64<<10) // The kernel refuses a buffer too small for a write request.
	n, err := device.Read(initRequest)
	if err != nil {
		return fs.Connection{}, errors.Join(err, device.Close(), unmountLazily(dir))
	}
	return fs.Connection{Device: device, Dir: dir, InitRequest: initRequest[:n]}, nil
}

func mountDirectly(cachePath, dir string, flags uintptr, options []string) (*os.File, error) {
	// os.Open would make the device non-blocking for every process that shares it.
	fd, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO):
		return nil, errors.New("FUSE is missing: there is no /dev/fuse (load the fuse module, or give the container the device)")
	case err != nil:
		return nil, fmt.Errorf("FUSE is not allowed: /dev/fuse: %s", err.Error()) // fusermount3 could not open it either.
	}
	data := fmt.Sprintf("fd=%d,rootmode=%o,user_id=%d,group_id=%d", fd, unix.S_IFDIR, os.Geteuid(), os.Getegid())
	data = strings.Join(append([]string{data}, options...), ",")
	device := os.NewFile(uintptr(fd), "/dev/fuse")
	if err := unix.Mount(cachePath, dir, "fuse."+mounts.Subtype, flags, data); err != nil {
		defer device.Close()
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return device, nil
}

// mountByHelper has the setuid fusermount3 mount, and takes the device from it.
func mountByHelper(cachePath, dir string, options []string) (*os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	source := strings.NewReplacer(`\`, `\\`, `,`, `\,`).Replace(cachePath)
	options = append(options, "subtype="+mounts.Subtype, "fsname="+source)
	if err := fusermount(theirs, "-o", strings.Join(options, ","), "--", dir); err != nil {
		return nil, err
	}
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(int(ours.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC|unix.MSG_DONTWAIT)
	if err != nil {
		return nil, fmt.Errorf("fusermount3 sent no device: %w", err)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:n])
	for _, message := range messages {
		if fds, _ := unix.ParseUnixRights(&message); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "/dev/fuse"), nil
		}
	}
	return nil, errors.New("fusermount3 sent no device")
}

func fusermount(socket *os.File, args ...string) error {
	cmd := exec.Command("fusermount3", args...)
	cmd.Env = []string{"_FUSE_COMMFD=3"}
	cmd.ExtraFiles = []*os.File{socket}
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("FUSE is missing: fusermount3 is not on PATH (install the package fuse3)")
	case err != nil && len(output) > 0:
		return errors.New(string(bytes.Join(bytes.Fields(output), []byte(" "))))
	}
	return err
}

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

// unmountIfIdle unmounts dir unless it is busy.
func unmountIfIdle(dir string) error { return unmountWith(dir, 0, "-u") }

// unmountLazily unmounts dir even if it is busy.
func unmountLazily(dir string) error { return unmountWith(dir, unix.MNT_DETACH, "-uz") }

func unmountWith(dir string, flags int, helperFlag string) error {
	err := unix.Unmount(dir, flags|unix.UMOUNT_NOFOLLOW)
	if errors.Is(err, unix.EPERM) {
		return fusermount(nil, helperFlag, "--", dir)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// unmounted reports whether the kernel has ended the connection. It waits for up to timeout milliseconds.
func unmounted(device *os.File, timeout int) bool {
	for {
		// Polling for no events reports only the error that ends the connection.
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(device.Fd())}}, timeout)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
