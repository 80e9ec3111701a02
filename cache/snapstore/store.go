// Package snapstore stores snapshots of running JVMs.
//
// A snapshot holds all of a process's memory, so it never enters the cache file,
// which may be shared or sent elsewhere. It is a folder in the sidecar's one private
// folder, ready for CRIU to read.
package snapstore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/cache/sidecar"
)

// Restores names the sidecar's counter of restores.
const Restores = "restore"

// A Store holds the snapshots of one cache. It need not exist.
type Store struct{ path string }

// Of returns the store of the cache at path.
func Of(cachePath string) Store { return Store{sidecar.Of(cachePath).Path(sidecar.Snapshots)} }

// check reports a store that somebody else could read or write. A snapshot
// chooses its own credentials, so whoever plants one has those of the restorer.
func (v Store) check() error {
	info, err := os.Lstat(v.path)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder that this user alone can enter", v.path)
	}
	return nil
}

// openOwn opens what only this user can have written. Whoever shares the sidecar
// could put a folder of theirs in the store's place after [Store.check].
func openOwn(path string) (*os.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	if unix.Fstat(int(f.Fd()), &st) != nil || int(st.Uid) != os.Geteuid() || st.Mode&0o022 != 0 {
		return nil, errors.Join(fmt.Errorf("somebody else could have written %s", path), f.Close())
	}
	return f, nil
}

func (v Store) create() error {
	if err := os.MkdirAll(v.path, 0o700); err != nil {
		return err
	}
	return v.check()
}

// WriteFile returns the path of a file with this content, which it makes if need be.
func (v Store) WriteFile(name string, content []byte) (string, error) {
	if err := v.create(); err != nil {
		return "", err
	}
	path := filepath.Join(v.path, name)
	return path, WriteIfChanged(path, content, 0o600)
}

// ReadFile returns the content of a file that WriteFile made, or nothing.
func (v Store) ReadFile(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(v.path, name))
	return content
}

// WriteIfChanged replaces a file at once, unless it has this content: its stamp may be among a snapshot's inputs.
func WriteIfChanged(path string, content []byte, mode fs.FileMode) error {
	if old, _ := os.ReadFile(path); slices.Equal(old, content) {
		return nil
	}
	f, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Chmod(mode), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // The first error says more.
	}
	return err
}

// Names returns the names of this user's snapshots, whole or not.
func (v Store) Names() []string {
	if v.check() != nil {
		return nil
	}
	var names []string
	entries, _ := os.ReadDir(v.path)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), draftPrefix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// All returns this user's snapshots, but for those whose manifest is damaged.
func (v Store) All() []*Snapshot {
	var all []*Snapshot
	for _, name := range v.Names() {
		if s, err := v.Named(name); err == nil {
			all = append(all, s)
		}
	}
	return all
}

// Named returns a snapshot, or [cache.ErrNotFound].
func (v Store) Named(name string) (*Snapshot, error) {
	s := &Snapshot{Name: name, Dir: filepath.Join(v.path, name)}
	err := v.check()
	if err == nil {
		_, err = os.Stat(s.Dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cache.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	var manifest []byte
	if f, err := openOwn(s.manifestPath()); err == nil {
		defer f.Close()
		manifest, _ = io.ReadAll(f)
	}
	if codec.Unseal(manifest, s.code) != nil {
		return nil, cache.WithPath(s.manifestPath(), cache.ErrDamaged)
	}
	return s, nil
}

// Remove deletes a snapshot. The kernel keeps its memory file for the JVMs that map it, and
// a restore that loses it halfway starts the application afresh.
func (v Store) Remove(name string) error { return os.RemoveAll(filepath.Join(v.path, name)) }

// Sweep removes the drafts of processes that were killed.
func (v Store) Sweep() error {
	if v.check() != nil {
		return nil //nolint:nilerr // It is missing, or another user's.
	}
	var errs []error
	names, _ := fs.Glob(os.DirFS(v.path), draftPrefix+"draft*")
	for _, name := range names {
		if dir, err := os.Open(filepath.Join(v.path, name)); err == nil {
			if unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
				errs = append(errs, v.Remove(name))
			}
			errs = append(errs, dir.Close())
		}
	}
	return errors.Join(errs...)
}

// Verify reads every snapshot, and returns an error for each that is not whole.
// If told to, it removes those.
func (v Store) Verify(remove bool) (problems []error) {
	for _, name := range v.Names() {
		s, err := v.Named(name)
		if err == nil {
			err = s.checkImage(true)
		}
		if err != nil && remove {
			err = errors.Join(err, v.Remove(name))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("snapshot %s: %w", name, err))
		}
	}
	return problems
}
