package mount_test

import (
	"fmt"
	"os"
	"syscall"
	"testing"
)

// TestMain gives the tests a /dev/fuse that every user can open, as distributions
// have. Where the machine's is root's alone, they get their own in a mount namespace.
func TestMain(m *testing.M) {
	if info, err := os.Stat("/dev/fuse"); err == nil && os.Geteuid() == 0 && info.Mode().Perm() != 0o666 {
		const script = `mount -t tmpfs none /mnt && cp -a /dev/fuse /mnt && chmod 666 /mnt/fuse &&
			mount --bind /mnt/fuse /dev/fuse && umount /mnt && exec "$@"`
		err := syscall.Exec("/usr/bin/unshare", append([]string{"unshare", "--mount", "sh", "-c", script, "-"}, os.Args...), os.Environ())
		fmt.Fprintln(os.Stderr, "no mount namespace:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}
