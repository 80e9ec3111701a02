// Package sidecar is the folder CACHE.d beside a cache. It holds what launches
// need without taking the cache's lock or waiting for a disk: plain copies for
// JVMs that have no mount, notes on files already hashed, and counters. All of
// it can be lost and made again.
package sidecar

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"classfs/cache"
)

// A Dir is a sidecar. It need not exist.
type Dir struct {
	path string
	// mode is that of the cache, which all in the sidecar follows, whatever the umask.
	mode fs.FileMode
	// uid and gid are the cache's where all in the sidecar must have them, and else -1.
	uid, gid int
}

// Of returns the sidecar of the cache at path.
func Of(cachePath string) Dir {
	d := Dir{path: cache.SidecarPath(cachePath), mode: 0o600, uid: -1, gid: -1}
	if info, err := os.Stat(cachePath); err == nil {
		d.mode |= info.Mode() & 0o064
		st := info.Sys().(*syscall.Stat_t)
		if st.Uid != 0 && os.Geteuid() == 0 { // Root must not lock the owner out.
			d.uid, d.gid = int(st.Uid), int(st.Gid)
		}
		if d.mode&0o020 != 0 {
			d.gid = int(st.Gid)
		}
	}
	return d
}

// Path returns the path of something in the sidecar.
func (d Dir) Path(elem ...string) string { return filepath.Join(d.path, filepath.Join(elem...)) }

// searchable returns mode with leave to search for whoever may read.
func searchable(mode fs.FileMode) fs.FileMode { return mode | mode&0o444>>2 }

func (d Dir) folderMode(path string) fs.FileMode {
	// A JVM makes its log with the user's umask, and others must not add classes to that.
	if filepath.Dir(path) == d.Path(Queues) {
		d.mode &^= 0o007
	}
	if d.mode&0o020 != 0 { // what is made inside then belongs to the same group
		return searchable(d.mode) | fs.ModeSetgid
	}
	return searchable(d.mode)
}

// adopt gives a new file or folder the sidecar's owner and a mode.
func (d Dir) adopt(f *os.File, mode fs.FileMode) error {
	if d.gid >= 0 {
		if err := f.Chown(d.uid, d.gid); err != nil {
			return err
		}
	}
	return f.Chmod(mode)
}

// Mkdir makes a folder with the sidecar's access, and those above it. It may lie
// beside the sidecar, for scratch files that any of the cache's users can clear away.
func (d Dir) Mkdir(path string) error {
	err := os.Mkdir(path, 0o700)
	if errors.Is(err, fs.ErrNotExist) && path != d.path {
		if err = d.Mkdir(filepath.Dir(path)); err == nil {
			err = os.Mkdir(path, 0o700)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	return errors.Join(d.adopt(f, d.folderMode(path)), f.Close())
}

// OpenFile opens a file in the sidecar, making it and its folders if they are missing.
func (d Dir) OpenFile(name string, flag int) (*os.File, error) {
	path := d.Path(name)
	f, err := os.OpenFile(path, flag, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := d.Mkdir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if f, err = os.OpenFile(path, flag|os.O_CREATE|os.O_EXCL, 0o600); errors.Is(err, fs.ErrExist) {
		return os.OpenFile(path, flag, 0) // another process was quicker
	}
	if err == nil {
		_ = d.adopt(f, d.mode) // it is of use to this user all the same
	}
	return f, err
}

// OpenLog opens a log to append to, which starts afresh once it has grown large.
func (d Dir) OpenLog(name string) (*os.File, error) {
	flag := os.O_WRONLY | os.O_APPEND
	if info, err := os.Stat(d.Path(name + ".log")); err == nil && info.Size() > 256<<10 {
		flag |= os.O_TRUNC
	}
	return d.OpenFile(name+".log", flag)
}

// WriteFile replaces a file, so that a reader finds all of the old or all of the new.
func (d Dir) WriteFile(name string, content []byte) error {
	return d.install(name, d.mode, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
}

func (d Dir) createTemp(folder string) (*os.File, error) {
	if err := d.Mkdir(folder); err != nil {
		return nil, err
	}
	return os.CreateTemp(folder, tempPrefix)
}

// install does not sync: after a reboot nothing in the sidecar is trusted unread.
func (d Dir) install(name string, mode fs.FileMode, fill func(*os.File) error) error {
	path := d.Path(name)
	f, err := d.createTemp(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), d.adopt(f, mode), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error says more
	}
	return err
}

// LockShared holds off [Dir.LockExclusive] until the result is closed or the process execs.
// A launch takes it before it reads the cache. From exec on, its arguments show what it uses.
func (d Dir) LockShared(ctx context.Context) (io.Closer, error) {
	return d.lockFolder(ctx, cache.FlockShared)
}

// LockExclusive holds off launches until the result is closed, so that what is found
// unused can be removed.
func (d Dir) LockExclusive(ctx context.Context) (io.Closer, error) {
	return d.lockFolder(ctx, cache.Flock)
}

func (d Dir) lockFolder(ctx context.Context, lock func(context.Context, *os.File) error) (io.Closer, error) {
	if err := d.Mkdir(d.path); err != nil {
		return nil, err
	}
	f, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	if err := lock(ctx, f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// IsOnOtherVolume reports whether a path lies on another volume than the cache.
func (d Dir) IsOnOtherVolume(path string) bool {
	var here, there unix.Stat_t
	return unix.Stat(filepath.Dir(d.Path()), &here) == nil && unix.Stat(path, &there) == nil && here.Dev != there.Dev
}
