package annex

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"classfs/cache"
)

// A Copy is a plain, immutable file that the annex should hold.
type Copy struct {
	Path    string // below the annex, the same as below a mount
	Size    int64
	Digest  cache.Digest
	Mtime   int64 // in seconds, which a JVM checks against its archive; 0 for any
	Program bool
	Open    func() (io.Reader, error)
}

// CopyOf returns the copy of stored content.
func CopyOf(s *cache.Snapshot, path string, content cache.Content) Copy {
	return Copy{Path: path, Size: content.Size, Digest: content.Digest, Open: func() (io.Reader, error) {
		return s.Open(content.Blob)
	}}
}

// CopiesOf returns the copies of a version's members.
func CopiesOf(s *cache.Snapshot, v *cache.Version) []Copy {
	copies := make([]Copy, len(v.Members))
	for i := range v.Members {
		m := &v.Members[i]
		copies[i] = CopyOf(s, m.Path(), m.Content)
		copies[i].Mtime = m.Created
	}
	return copies
}

// Lacking returns those of copies that are missing, damaged or have the wrong
// mtime. It reads only files whose stamps have moved, and writes nothing.
func (m *Memo) Lacking(copies []Copy) []Copy {
	var lacking []Copy
	for _, c := range copies {
		if stamp, whole := m.check(c); !whole || !c.dated(stamp) {
			lacking = append(lacking, c)
		}
	}
	return lacking
}

func (c Copy) dated(stamp cache.Stamp) bool {
	return c.Mtime == 0 || stamp.Mtime/int64(time.Second) == c.Mtime
}

func (m *Memo) check(c Copy) (stamp cache.Stamp, whole bool) {
	path := m.dir.Path(c.Path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != c.Size {
		return cache.Stamp{}, false
	}
	stamp = cache.StampOf(info)
	digest, err := m.Digest(path, stamp)
	return stamp, err == nil && digest == c.Digest
}

// Provide makes or mends copies.
func (m *Memo) Provide(copies []Copy) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range copies {
		group.Go(func() error { return m.provide(c) })
	}
	return group.Wait()
}

func (m *Memo) provide(c Copy) error {
	path := m.dir.Path(c.Path)
	stamp, whole := m.check(c)
	if whole && c.dated(stamp) {
		return nil
	}
	f := m.recall(path)
	if !whole {
		// By rename, so that a JVM which has the old file open keeps it.
		err := m.dir.install(c.Path, c.mode(), func(file *os.File) error {
			r, err := c.Open()
			if err != nil {
				return err
			}
			if f, err = fingerprintOf(file, r); err == nil && f.digest != c.Digest {
				return fmt.Errorf("the source of %s: %w", c.Path, ErrChanged)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if c.Mtime != 0 {
		if err := os.Chtimes(path, time.Time{}, time.Unix(c.Mtime, 0)); err != nil {
			return err
		}
	}
	info, err := os.Lstat(path)
	if err == nil {
		f.stamp = cache.StampOf(info)
		m.remember(path, f)
	}
	return err
}

func (c Copy) mode() fs.FileMode {
	if c.Program {
		return 0o500
	}
	return 0o400
}
