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
	// A file that vanishes during the walk counts as empty.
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

// Reserve reserves n more bytes, both below the hard limit and on the disk, or fails with [ErrFull]. The
// reservation lasts until release is called or the process ends.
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

// reserve reserves need bytes, plus up to extra more out of half of what is then left.
//
// A reservation is a read lock of that size at a random offset far past the end of the file. The kernel thus
// keeps the list, and drops a reservation when its process dies.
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
	release = func() { _ = f.Close() } // Nothing was written.
	const lockBase = 1 << 61
	extra = min(extra, limits.Hard/8) // The full amount blocks other processes until it is trimmed below.
	reservation := unix.Flock_t{Type: unix.F_RDLCK, Start: lockBase + rand.Int64N(lockBase), Len: max(need+extra, 1)}
	err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &reservation)
	// Reservations are read before sizes, so that a writer that finishes in between counts at least once.
	others := reservedByOthers(f, lockBase, 3*lockBase)
	slack := min(limits.Hard/16, 1<<20) // Counters and marker files grow without a reservation.
	left := limits.Hard - slack - others - c.Used() - need
	if err == nil && left < 0 {
		err = ErrFull
	}
	if left = min(left, diskSpaceOf(f).spare()-others-need); err == nil && left < 0 {
		err = errDiskFull
	}
	granted = need + min(extra, left/2)
	if err == nil {
		surplus := unix.Flock_t{Type: unix.F_UNLCK, Start: reservation.Start + granted}
		err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &surplus)
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	return granted, release, nil
}

// reservedByOthers sums the lengths of the other locks in a range.
func reservedByOthers(f *os.File, from, to int64) int64 {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: from, Len: to - from}
	if from >= to || unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK || lock.Len <= 0 {
		return 0
	}
	return reservedByOthers(f, from, lock.Start) + lock.Len + reservedByOthers(f, lock.Start+lock.Len, to)
}

// A quotaFile is a cache file that reserves space before it grows.
type quotaFile struct {
	*os.File
	c        *Cache
	reserved int64 // reserved is the size that the file may reach.
	extra    int64
	release  func()
}

func (m *quotaFile) WriteAt(p []byte, offset int64) (int, error) {
	// Overwriting a superblock takes no space.
	if end := offset + int64(len(p)); end > m.reserved && offset >= firstRecord {
		m.release()
		// A reservation walks the whole sidecar, so each one asks for twice as much extra as the last.
		m.extra = max(2*m.extra, 64<<20)
		granted, release, err := m.c.reserve(int64(len(p)), m.extra)
		if err != nil {
			return 0, err
		}
		m.reserved, m.release = offset+granted, release
	}
	n, err := m.File.WriteAt(p, offset)
	// Starting the write-back now shortens the sync at commit.
	_ = unix.SyncFileRange(int(m.Fd()), offset, int64(n), unix.SYNC_FILE_RANGE_WRITE)
	return n, err
}
