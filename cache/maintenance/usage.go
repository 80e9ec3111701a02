package maintenance

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
)

// usage says which top folders of the tree, such as "jars/app-1f2e", processes
// use, on a mount or as plain copies.
type usage struct {
	folders map[string]string // → who uses it
	// unlisted holds those of folders whose user's arguments do not list its
	// class path, so that it may go on to open any jar that belongs with them.
	unlisted map[string]bool
}

func topFolder(path string) string {
	section, rest, _ := strings.Cut(path, "/")
	name, _, _ := strings.Cut(rest, "/")
	return section + "/" + name
}

func scanUsage(cachePath string) usage {
	u := usage{folders: map[string]string{}, unlisted: map[string]bool{}}
	dir := sidecar.Of(cachePath)
	roots := []string{dir.Path()}
	for _, m := range mounts.Of(cachePath) {
		roots = append(roots, m.Dir)
	}
	for _, p := range procs.All() {
		held := p.OpenPaths()
		for _, root := range roots {
			var named []string
			if p.IsJVM(held) {
				named = p.Named(root)
			}
			listed := slices.ContainsFunc(named, func(path string) bool { return strings.HasPrefix(path, "jars/") })
			for _, path := range slices.Concat(named, procs.Below(root, held)) {
				folder := topFolder(path)
				u.folders[folder] = p.String()
				u.unlisted[folder] = u.unlisted[folder] || !listed
			}
		}
	}
	for _, folder := range copyFolders(dir) {
		if u.folders[folder] == "" && isOpen(dir.Path(folder)) {
			u.folders[folder], u.unlisted[folder] = "a process out of sight", true
		}
	}
	return u
}

func copyFolders(dir sidecar.Dir) []string {
	var folders []string
	for _, section := range sidecar.CopyFolders {
		names, _ := fs.Glob(os.DirFS(dir.Path()), section+"/*")
		folders = append(folders, names...)
	}
	return folders
}

// isOpen reports whether any process has a file below dir open or mapped, also
// one in another container: the kernel then refuses a write lease.
func isOpen(dir string) bool {
	open := false
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // what cannot be listed cannot be asked about
		}
		if fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0); err == nil {
			_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_WRLCK)
			open = open || errors.Is(err, unix.EAGAIN)
			return unix.Close(fd)
		}
		return nil
	})
	return open
}

// userOf names a process that may read a version, or returns "".
func (u usage) userOf(v *cache.Version) string {
	if user := u.folders["versions/"+v.Name]; user != "" {
		return user
	}
	// Libraries are shared with other versions, so one in use proves nothing.
	first := "jars/" + v.Members[0].Name
	unused := func(m cache.Member) bool { return u.folders["jars/"+m.Name] == "" }
	if u.unlisted[first] || !slices.ContainsFunc(v.Members, unused) {
		return u.folders[first]
	}
	return ""
}
