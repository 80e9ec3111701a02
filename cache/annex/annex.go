// Package annex is the folder CACHE.d beside a cache. It holds what launches
// need without taking the cache's lock or waiting for a disk: plain copies for
// JVMs that have no mount, notes on files already hashed, counters and leases.
// All of it can be lost and made again.
package annex

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A Dir is the path of an annex. It need not exist.
type Dir string

// Of returns the annex of the cache at path.
func Of(cachePath string) Dir { return Dir(cachePath + ".d") }

// Path returns the path of something in the annex.
func (d Dir) Path(elem ...string) string { return filepath.Join(string(d), filepath.Join(elem...)) }

// OpenFile is os.OpenFile below the annex, making the folders on the way.
func (d Dir) OpenFile(name string, flag int) (*os.File, error) {
	path := d.Path(name)
	f, err := os.OpenFile(path, flag|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			f, err = os.OpenFile(path, flag|os.O_CREATE, 0o600)
		}
	}
	return f, err
}

// WriteFile replaces a file, so that a reader finds all of the old or all of the new.
func (d Dir) WriteFile(name string, content []byte) error {
	return d.install(name, 0o600, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
}

// install does not sync: after a reboot nothing in the annex is trusted unread.
func (d Dir) install(name string, mode fs.FileMode, fill func(*os.File) error) error {
	path := d.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Chmod(mode), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error says more
	}
	return err
}

// Size returns the number of bytes in the annex's files.
func (d Dir) Size() int64 {
	var size int64
	// What vanishes during the walk takes no room.
	_ = filepath.WalkDir(string(d), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// appendByte is atomic among processes, needs no lock, and leaves a count and a
// time of last use in the file's size and mtime.
func (d Dir) appendByte(name string, b byte) error {
	f, err := d.OpenFile(name, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = f.Write([]byte{b})
	return errors.Join(err, f.Close())
}

func readHead(path string, n int64) (head []byte, size int64) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0
	}
	defer f.Close()
	head, _ = io.ReadAll(io.LimitReader(f, n))
	size, _ = f.Seek(0, io.SeekEnd)
	return head, size
}
