package sandbox

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// inUserNamespace reports whether only some ids are mapped, which is not so in the first namespace.
func inUserNamespace() bool {
	ids, _ := os.ReadFile("/proc/self/uid_map")
	return !bytes.Contains(ids, []byte("4294967295"))
}

// exposeDeleted lets CRIU open these deleted files, such as native code that a library has
// unpacked, loaded and deleted. In a user namespace it may not use /proc/PID/map_files, and tries
// the name that the kernel gives the mapping: "PATH (deleted)". So a link gets that name for a moment.
func exposeDeleted(files []*os.File) (undo func()) {
	var made []string
	var mkdir func(dir string)
	mkdir = func(dir string) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			if mkdir(filepath.Dir(dir)); os.Mkdir(dir, 0o700) == nil {
				made = append(made, dir)
			}
		}
	}
	for _, f := range files {
		link := f.Name() + " (deleted)"
		if mkdir(filepath.Dir(link)); os.Symlink(descriptorPath(int(f.Fd())), link) == nil { // If not, CRIU names the file.
			made = append(made, link)
		}
	}
	return func() {
		for _, path := range slices.Backward(made) {
			_ = os.Remove(path) // Somebody else may have used the folder since.
		}
	}
}
