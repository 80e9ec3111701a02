package harness

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"classfs/cache"
	"classfs/jar/jartest"
)

// Path returns the path of something in the workspace. An absolute path is left as it is,
// here and in every method that takes a file's name.
func (w *Workspace) Path(elem ...string) string {
	path := filepath.Join(elem...)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Dir, path)
}

// Read returns the content of a file.
func (w *Workspace) Read(name string) string {
	w.T.Helper()
	content, err := os.ReadFile(w.Path(name))
	w.Must(err)
	return string(content)
}

// Write makes a file with its folders, or overwrites it in place, and returns its path.
func (w *Workspace) Write(name, content string) string {
	w.T.Helper()
	return jartest.Save(w.T, w.Path(name), []byte(content))
}

// WriteExecutable is Write for a program.
func (w *Workspace) WriteExecutable(name, content string) string {
	w.T.Helper()
	// A child forked now would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	w.Must(os.Chmod(w.Write(name+".new", content), 0o755))
	return w.rename(name)
}

// WriteJar makes or replaces a jar by rename, as a build does, and returns its path.
func (w *Workspace) WriteJar(name string, entries ...jartest.Entry) string {
	w.T.Helper()
	jartest.Save(w.T, w.Path(name+".new"), jartest.Build(w.T, entries...))
	return w.rename(name)
}

func (w *Workspace) rename(name string) string {
	w.T.Helper()
	w.Must(os.Rename(w.Path(name+".new"), w.Path(name)))
	return w.Path(name)
}

// RandomJar writes a jar of about size bytes that shares no content with one of another name or size.
func (w *Workspace) RandomJar(name string, size int) string {
	w.T.Helper()
	var seed [32]byte
	copy(seed[:], name+strconv.Itoa(size))
	body := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(body) // It cannot fail.
	return w.WriteJar(name, jartest.Entry{Name: "data", Body: string(body), Stored: true})
}

// Exists reports whether there is a file, a folder or a link of this name.
func (w *Workspace) Exists(name string) bool {
	_, err := os.Lstat(w.Path(name))
	return err == nil
}

// Only returns the one path that matches pattern.
func (w *Workspace) Only(pattern string) string {
	w.T.Helper()
	paths, err := filepath.Glob(w.Path(pattern))
	if err != nil || len(paths) != 1 {
		w.T.Fatalf("%s matches %q, %v", pattern, paths, err)
	}
	return paths[0]
}

// Files returns what lies at and below dir by its path, less what vanishes meanwhile.
func (w *Workspace) Files(dir string) map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	_ = filepath.Walk(w.Path(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			all[path] = info
		}
		return nil
	})
	return all
}

// Size returns the bytes in all the files at and below these paths.
func (w *Workspace) Size(paths ...string) (size int64) {
	for _, path := range paths {
		for _, info := range w.Files(path) {
			if info.Mode().IsRegular() {
				size += info.Size()
			}
		}
	}
	return size
}

// Lock holds the lock of a file or a folder until unlock is called or the test ends.
func (w *Workspace) Lock(name string) (unlock func()) {
	w.T.Helper()
	f, err := os.Open(w.Path(name))
	w.Must(err)
	w.Must(cache.Flock(w.T.Context(), f))
	unlock = sync.OnceFunc(func() { w.Must(errors.Join(syscall.Flock(int(f.Fd()), syscall.LOCK_UN), f.Close())) })
	w.T.Cleanup(unlock)
	return unlock
}

// Tmpfs mounts a small disk of a size such as "40m", and returns its path.
func (w *Workspace) Tmpfs(name, size string) string {
	w.T.Helper()
	NeedRoot(w.T)
	disk := w.Path(name)
	w.Must(os.Mkdir(disk, 0o700))
	w.Must(syscall.Mount("tmpfs", disk, "tmpfs", 0, "mode=700,size="+size))
	w.T.Cleanup(func() { w.Must(syscall.Unmount(disk, syscall.MNT_DETACH)) })
	return disk
}
