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

// ScratchPath returns a hidden name beside the cache at path, for one purpose.
// Being fixed, it is cleared by the next user if one is killed.
func ScratchPath(path, purpose string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+purpose)
}

// A successor is a file that will take the place of a cache, with the same
// owner and mode. Whoever makes one holds the cache's lock.
type successor struct {
	*os.File
	of        string
	installed bool
}

func newSuccessor(path string) (*successor, error) {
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
	next := &successor{File: f, of: path}
	if info.Size() == 0 { // a placeholder, whose mode nobody chose
		return next, nil
	}
	owner := info.Sys().(*syscall.Stat_t)
	if f.Chown(int(owner.Uid), int(owner.Gid)) != nil { // only root can give a file away
		err = f.Chown(-1, int(owner.Gid))
	}
	if err = errors.Join(err, f.Chmod(info.Mode().Perm())); err != nil {
		next.discard()
		return nil, err
	}
	return next, nil
}

// install puts the file in place, durably.
func (s *successor) install() error {
	if err := s.Sync(); err != nil {
		return err
	}
	// No writer may be acknowledged before the new name is on the disk.
	if err := lockBriefly(s.File); err != nil {
		return err
	}
	if err := os.Rename(s.Name(), s.of); err != nil {
		return err
	}
	s.installed = true
	dir, err := os.Open(filepath.Dir(s.of))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// discard closes the file, and removes it unless it was installed.
func (s *successor) discard() {
	if !s.installed {
		_ = os.Remove(s.Name()) // else the next successor does
	}
	_ = s.Close() // it was synced
}

// writeBlank puts a whole, empty cache at path, unless another process does so first.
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
	next, err := newSuccessor(path)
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

// SetAside makes a new, empty cache in the place of one that cannot be opened
// for damage, and returns where the old file now is. It touches no other file.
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
		return aside, nil // another process did it
	}
	if _, err := store.Head(f); !errors.Is(err, ErrDamaged) {
		return "", WithPath(path, errors.Join(err, errors.New("it is not beyond repair")))
	}
	_ = os.Remove(aside) // only the last is kept
	if err := os.Link(path, aside); err != nil {
		return "", err
	}
	return aside, installBlank(path)
}
