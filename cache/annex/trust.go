package annex

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// CheckTrust reports how somebody other than this user or root could have
// written the cache at path, which holds no links, or its annex. Whoever can do
// that can run code in every JVM that uses it.
func CheckTrust(cachePath string) error {
	if err := checkWriters(cachePath, false); err != nil {
		return err
	}
	if err := checkWriters(string(Of(cachePath)), false); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := cachePath; dir != "/"; {
		dir = filepath.Dir(dir)
		if err := checkWriters(dir, true); err != nil {
			return err
		}
	}
	return nil
}

func checkWriters(path string, above bool) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	st := info.Sys().(*syscall.Stat_t)
	switch mode := info.Mode(); {
	case st.Uid != 0 && int(st.Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", path)
	case mode&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symbolic link", path)
	case above && mode&fs.ModeSticky != 0: // as in /tmp, nobody can replace what is ours
		return nil
	case mode&0o002 != 0:
		return fmt.Errorf("anyone can write to %s", path)
	case mode&0o020 != 0 && !isOwnGroup(st.Gid):
		return fmt.Errorf("its group can write to %s", path)
	}
	return nil
}

// isOwnGroup recognises the group of one that many systems give each user,
// along with a umask of 002.
func isOwnGroup(gid uint32) bool {
	me, err := user.Current()
	if err != nil || me.Gid != strconv.Itoa(int(gid)) {
		return false
	}
	group, err := user.LookupGroupId(me.Gid)
	return err == nil && group.Name == me.Username
}
