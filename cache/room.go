package cache

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrFull reports that the cache would pass its hard limit.
var ErrFull = errors.New("the cache is full")

// SidecarPath returns the folder beside the cache at path, whose files count
// towards its limits. See package sidecar.
func SidecarPath(path string) string { return path + ".d" }

// FolderSize returns the number of bytes in the files below dir.
func FolderSize(dir string) int64 {
	var size int64
	// What vanishes during the walk takes no room.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// Used returns the size of the cache and its sidecar together.
func (c *Cache) Used() int64 {
	size := FolderSize(SidecarPath(c.path))
	if info, err := os.Stat(c.path); err == nil {
		size += info.Size()
	}
	return size
}

// Reserve claims room for n more bytes, below the hard limit and on the disk, until release is
// called or the process ends, or fails with [ErrFull].
func (c *Cache) Reserve(n int64) (release func(), err error) {
	if _, release, err = c.reserve(n, 0); err != nil {
		return nil, WithPath(c.path, err)
	}
	return release, nil
}

// CheckRoom reports a cache that is too full for n more bytes, and reserves none.
func (c *Cache) CheckRoom(n int64) error {
	release, err := c.Reserve(n)
	if err == nil {
		release()
	}
	return err
}

// reserve claims need bytes, and up to extra more out of half of what is then left.
//
// A claim is a read lock of its size at a random place far past the end of the
// file. So the kernel keeps the list, and drops the claims of the dead.
func (c *Cache) reserve(need, extra int64) (granted int64, release func(), err error) {
	s, err := c.ReadView()
	if err != nil {
		return 0, nil, errors.Unwrap(err)
	}
	limits, err := s.Limits()
	if err != nil {
		return 0, nil, err
	}
	f, err := os.Open(c.path)
	if err != nil {
		return 0, nil, err
	}
	release = func() { _ = f.Close() } // nothing was written
	const claims = 1 << 61
	extra = min(extra, limits.Hard/8) // until it is cut to size, it stands in others' way
	claim := unix.Flock_t{Type: unix.F_RDLCK, Start: claims + rand.Int64N(claims), Len: max(need+extra, 1)}
	err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &claim)
	// Claims before sizes: a writer that finishes in between then counts at least once.
	others := claimed(f, claims, 3*claims)
	slack := min(limits.Hard/16, 1<<20) // for counters and notes, which claim nothing
	left := limits.Hard - slack - others - c.Used() - need
	if err == nil && left < 0 {
		err = ErrFull
	}
	if left = min(left, diskOf(f).spare()-others-need); err == nil && left < 0 {
		err = errDiskFull
	}
	granted = need + min(extra, left/2)
	if err == nil {
		surplus := unix.Flock_t{Type: unix.F_UNLCK, Start: claim.Start + granted}
		err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &surplus)
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	return granted, release, nil
}

// claimed sums the lengths of others' locks in a range.
func claimed(f *os.File, from, to int64) int64 {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: from, Len: to - from}
	if from >= to || unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK || lock.Len <= 0 {
		return 0
	}
	return claimed(f, from, lock.Start) + lock.Len + claimed(f, lock.Start+lock.Len, to)
}

// A meter is a cache file that grows only into room that it has reserved.
type meter struct {
	*os.File
	c        *Cache
	reserved int64 // the size that the file may reach
	plenty   int64
	release  func()
}

func (m *meter) WriteAt(p []byte, offset int64) (int, error) {
	// Overwriting a superblock takes no room.
	if end := offset + int64(len(p)); end > m.reserved && offset >= firstRecord {
		m.release()
		// Asking walks the sidecar, so ask for plenty, and for more each time.
		m.plenty = max(2*m.plenty, 64<<20)
		granted, release, err := m.c.reserve(int64(len(p)), m.plenty)
		if err != nil {
			return 0, err
		}
		m.reserved, m.release = offset+granted, release
	}
	n, err := m.File.WriteAt(p, offset)
	// The disk can work while we do, which leaves less for the commit to wait for.
	_ = unix.SyncFileRange(int(m.Fd()), offset, int64(n), unix.SYNC_FILE_RANGE_WRITE)
	return n, err
}
