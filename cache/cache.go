// Package cache keeps jars, classes, archives and VMs in one append-only file
// that many processes read and append to at once.
//
// Readers take a [ReadView], which never changes and needs no lock. Writers
// take turns under a file lock, and each of their changes is all there or not
// at all. Every record is checked when it is read. docs/format.md specifies the
// file.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"classfs/cache/internal/store"
)

// Callers test for these errors with [errors.Is].
var (
	// ErrForeign reports a file that is not a cache. It is never written to.
	ErrForeign = store.ErrForeign
	// ErrNewer reports a cache in a later format. It is never written to.
	ErrNewer = store.ErrNewer
	// ErrDamaged reports a record that is not what was written.
	ErrDamaged = store.ErrDamaged
	// ErrNotFound reports a name or id that the cache does not hold.
	ErrNotFound = errors.New("not in the cache")
)

// A Cache is an open cache file. It is safe for concurrent use.
type Cache struct {
	path string

	mu     sync.Mutex
	file   *os.File
	info   fs.FileInfo
	latest *ReadView
}

// Open opens an existing cache.
func Open(path string) (*Cache, error) {
	resolved, err := filepath.EvalSymlinks(Absolute(path))
	if err != nil {
		return nil, WithPath(path, err)
	}
	c := &Cache{path: resolved}
	if _, err := c.ReadView(); err != nil {
		return nil, err
	}
	return c, nil
}

// Create opens a cache, first making it if the file is missing or empty. What
// it makes, folders too, is private to the user.
func Create(path string) (*Cache, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && isEmptyFile(info) {
		if err := writeBlank(Absolute(path)); err != nil {
			return nil, WithPath(path, err)
		}
	}
	return Open(path)
}

func isEmptyFile(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() == 0 }

// Empty returns a ReadView of a cache that holds nothing.
func Empty() *ReadView { return newReadView(nil, store.Superblock{}) }

// FormatOf returns the format version of the cache at path, even one that is
// too new or too damaged to open.
func FormatOf(path string) (int, error) {
	f, _, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return 0, WithPath(path, err)
	}
	defer f.Close()
	format, err := store.StatedFormat(f)
	if err != nil {
		return 0, WithPath(path, err)
	}
	return format, nil
}

// Path returns the file's path, absolute and free of links.
func (c *Cache) Path() string { return c.path }

// Close closes the file, after which its ReadViews can no longer be read.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.file.Close()
}

// DropPages frees the file's pages and decoded records. Callers use it once the content lives elsewhere in
// memory: under a mount, or in plain copies.
func (c *Cache) DropPages() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest.purge()
	return unix.Fadvise(int(c.file.Fd()), 0, 0, unix.FADV_DONTNEED)
}

// ReadView returns the latest committed state, whichever process wrote it. It
// returns the same value for as long as nothing is committed.
func (c *Cache) ReadView() (*ReadView, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		return nil, WithPath(c.path, err)
	}
	return c.latest, nil
}

func (c *Cache) refresh() error {
	if info, err := os.Stat(c.path); c.file == nil || err == nil && !os.SameFile(info, c.info) {
		return c.reopen()
	}
	head, err := store.Head(c.file)
	switch last := c.latest.head; {
	case err != nil || head == last:
		return err
	case head.Lineage != last.Lineage || head.Generation <= last.Generation || head.End <= last.End:
		return c.reopen() // Another file was copied over this one, so the decoded records are invalid.
	}
	c.latest = c.latest.at(head)
	return nil
}

// reopen opens the file that the path names now. The old file stays open until no ReadView refers to it.
func (c *Cache) reopen() error {
	file, info, err := openRegular(c.path, os.O_RDONLY)
	if err != nil {
		return err
	}
	head, err := store.Head(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	c.file, c.info, c.latest = file, info, newReadView(file, head)
	return nil
}

var errNotRegular = errors.New("not a regular file")

// openRegular does not wait for a writer if path is a pipe.
func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// WithPath returns err as "path: cause", naming the file once.
func WithPath(path string, err error) error {
	if direct, ok := err.(*fs.PathError); ok { //nolint:errorlint // Only the outermost error can be unwrapped.
		err = direct.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
