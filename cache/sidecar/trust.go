package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"classfs/cache"
)

// CheckTrust reports how somebody other than this user, root or a group that
// the cache was shared with could have written the cache at path, which holds no
// links, or its sidecar. Whoever can do that can run code in every JVM that uses it.
func CheckTrust(cachePath string) error {
	t := trust{group: -1}
	// Only its owner can mark the sidecar as shared, and only with a group of theirs.
	if info, err := os.Lstat(cache.SidecarPath(cachePath)); err == nil && info.Mode()&sharedMark == sharedMark {
		groups, _ := os.Getgroups()
		st := info.Sys().(*syscall.Stat_t)
		if gid := int(st.Gid); gid == os.Getegid() || slices.Contains(groups, gid) || int(st.Uid) == os.Geteuid() {
			t.group = gid
		}
	}
	return cmp.Or(t.check(cache.SidecarPath(cachePath), false), t.checkWithFolders(cachePath))
}

// CheckOwn reports how somebody other than this user or root could have written
// what lies at an absolute path without links.
func CheckOwn(path string) error { return trust{group: -1}.checkWithFolders(path) }

func (t trust) checkWithFolders(path string) error {
	if err := t.check(path, false); err != nil {
		return err
	}
	for dir := path; dir != "/"; {
		dir = filepath.Dir(dir)
		if err := t.check(dir, true); err != nil {
			return err
		}
	}
	return nil
}

const sharedMark = fs.ModeDir | fs.ModeSetgid | 0o020

type trust struct{ group int }

func (t trust) check(path string, above bool) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	st := info.Sys().(*syscall.Stat_t)
	shared := int(st.Gid) == t.group
	switch mode := info.Mode(); {
	case st.Uid != 0 && int(st.Uid) != os.Geteuid() && !shared:
		return fmt.Errorf("%s belongs to another user", path)
	case mode&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symbolic link", path)
	case above && mode&fs.ModeSticky != 0: // as in /tmp, nobody can replace what is ours
		return nil
	case mode&0o002 != 0:
		return fmt.Errorf("anyone can write to %s", path)
	case mode&0o020 != 0 && !shared && !isOwnGroup(st.Gid):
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

// Access says who besides its owner may use a cache.
type Access struct {
	Group  int  // may read and write; -1 for none
	Public bool // anyone may read
}

// IsOwn reports whether this user can say who may use a file.
func IsOwn(info fs.FileInfo) bool {
	return os.Geteuid() == 0 || int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// Share gives the cache at path, and all in its sidecar but [Snapshots], this access.
// What other members of its group have left in the sidecar is removed.
func Share(cachePath string, access Access) error {
	d := Dir{path: cache.SidecarPath(cachePath), mode: 0o600, uid: -1, gid: -1}
	if access.Group >= 0 {
		d.mode |= 0o060
	}
	if access.Public {
		d.mode |= 0o044
	}
	give := func(path string, mode fs.FileMode) error {
		if err := os.Lchown(path, -1, access.Group); err != nil {
			return err
		}
		return os.Chmod(path, mode)
	}
	if err := errors.Join(give(cachePath, d.mode), d.Mkdir(d.path)); err != nil {
		return err
	}
	return filepath.WalkDir(d.path, func(path string, entry fs.DirEntry, err error) error {
		if path == d.Path(Snapshots) {
			return fs.SkipDir
		}
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case !IsOwn(info) && path == d.path:
			return fmt.Errorf("%s belongs to another user, who has shared it", path)
		case !IsOwn(info) && entry.IsDir():
			return cmp.Or(os.RemoveAll(path), fs.SkipDir)
		case !IsOwn(info):
			return os.Remove(path)
		case entry.IsDir():
			return give(path, d.folderMode(path))
		case info.Mode()&0o200 == 0:
			return give(path, d.copyMode(info.Mode()&0o100 != 0))
		}
		return give(path, d.mode)
	})
}
