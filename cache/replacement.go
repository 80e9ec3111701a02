package cache

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"classfs/cache/internal/store"
)

// ScratchPath returns a hidden path beside the cache at path, for one purpose. The name is fixed, so the next
// process clears what a killed one left.
func ScratchPath(path, purpose string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+purpose)
}

// A replacementFile will be renamed over a cache, and has the same owner and mode. Its creator must hold the
// cache's lock.
type replacementFile struct {
	*os.File
	target    string
	installed bool
}

func newReplacementFile(path string) (*replacementFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	name := ScratchPath(path, "new")
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	next := &replacementFile{File: f, target: path}
	if info.Size() == 0 { // An empty file is a placeholder, whose mode nobody chose.
		return next, nil
	}
	owner := info.Sys().(*syscall.Stat_t)
	if f.Chown(int(owner.Uid), int(owner.Gid)) != nil { // Only root can give a file away.
		err = f.Chown(-1, int(owner.Gid))
	}
	if err = errors.Join(err, f.Chmod(info.Mode().Perm())); err != nil {
		next.discard()
		return nil, err
	}
	return next, nil
}

// install renames the file over the cache and syncs the folder.
func (s *replacementFile) install() error {
	if err := s.Sync(); err != nil {
		return err
	}
	// The lock keeps other writers from committing before the new name is on the disk.
	if err := lockBriefly(s.File); err != nil {
		return err
	}
	if err := os.Rename(s.Name(), s.target); err != nil {
		return err
	}
	s.installed = true
	dir, err := os.Open(filepath.Dir(s.target))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// discard closes the file, and removes it unless it was installed.
func (s *replacementFile) discard() {
	if !s.installed {
		_ = os.Remove(s.Name()) // If this fails, the next replacement removes it.
	}
	_ = s.Close() // The file was synced, or is not wanted.
}

// writeBlank creates an empty cache at path, unless another process does so first.
func writeBlank(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	placeholder, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer placeholder.Close()
	if err := lockBriefly(placeholder); err != nil {
		return err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || !isEmptyFile(info) {
		return err
	}
	return installBlank(path)
}

func installBlank(path string) error {
	next, err := newReplacementFile(path)
	if err != nil {
		return err
	}
	defer next.discard()
	if _, err := next.Write(store.Blank(rand.Uint64(), 1)); err != nil {
		return err
	}
	return next.install()
}

// DamagedPath returns where [SetAside] leaves the cache at path.
func DamagedPath(path string) string { return path + ".damaged" }

// SetAside replaces a cache that is too damaged to open with an empty one, and returns the old file's new path.
// It refuses any other file.
func SetAside(path string) (string, error) {
	f, opened, err := openRegular(path, os.O_RDWR)
	if err != nil {
		return "", WithPath(path, err)
	}
	defer f.Close()
	if path, err = filepath.EvalSymlinks(path); err == nil {
		err = lockBriefly(f)
	}
	if err != nil {
		return "", WithPath(f.Name(), err)
	}
	aside := DamagedPath(path)
	if now, err := os.Stat(path); err == nil && !os.SameFile(now, opened) {
		return aside, nil // Another process has set it aside.
	}
	if _, err := store.Head(f); !errors.Is(err, ErrDamaged) {
		return "", WithPath(path, errors.Join(err, errors.New("it is not beyond repair")))
	}
	_ = os.Remove(aside) // Only the last damaged file is kept.
	if err := os.Link(path, aside); err != nil {
		return "", err
	}
	return aside, installBlank(path)
}
