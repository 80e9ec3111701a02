package sandbox

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"classfs/vmshim/snapshot/image"
)

// jcmd looks for a JVM's socket in /proc/PID/root/tmp, under the id that the JVM has in its
// own namespace. All restores of a snapshot have the same id and the same /tmp. So each
// mounts a socket of its own over that name, which only its own mount namespace sees.

func attachPath(pid int) string { return fmt.Sprint(image.AttachPrefix, pid) }

// newAttachSocket returns a listening socket that CRIU inherits, and a function to call after the JVM's end.
func newAttachSocket(pid int) (socket int, cleanUp func(), err error) {
	path, source := attachPath(pid), "/tmp/.classfs-attach-"+rand.Text()
	if socket, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0); err != nil {
		return 0, nil, os.NewSyscallError("socket", err)
	}
	// Binding gives the file this mode, without which jcmd refuses it.
	if err := cmp.Or(unix.Fchmod(socket, 0o600), unix.Bind(socket, &unix.SockaddrUnix{Name: source})); err != nil {
		return 0, nil, &os.PathError{Op: "bind", Path: source, Err: err}
	}
	defer os.Remove(source) //nolint:errcheck // The mount keeps the socket.
	mountPoint := lockMountPoint(path)
	if err := cmp.Or(unix.Listen(socket, 5), mountOver(source, path)); err != nil {
		return 0, nil, &os.PathError{Op: "mount", Path: path, Err: err}
	}
	return socket, func() {
		if unix.Flock(mountPoint, unix.LOCK_EX|unix.LOCK_NB) == nil { // No other restore is left.
			_, _ = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW), os.Remove(path)
		}
	}, nil
}

// lockMountPoint makes an empty file if nothing is at path. Removing it would undo the mounts
// of all restores, so each holds a shared lock, which systemd-tmpfiles respects too.
// It returns -1 for what it cannot open, such as the socket of a JVM that was kept running.
func lockMountPoint(path string) int {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return -1
		}
		var st unix.Stat_t
		if unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) != nil || unix.Fstat(fd, &st) != nil || st.Nlink > 0 {
			return fd
		}
		_ = unix.Close(fd) // The last restore has just removed it.
	}
}

// mountOver follows no link at path, as anybody can put one in /tmp.
func mountOver(source, path string) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// keepAttachSocket keeps a JVM that runs on after its dump from removing its socket
// at its exit, as restores may have mounted theirs over it.
func keepAttachSocket(pid int) {
	_ = mountOver(attachPath(pid), attachPath(pid)) // It may have none.
}
