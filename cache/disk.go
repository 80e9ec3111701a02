package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"classfs/cache/internal/store"

	"golang.org/x/sys/unix"
)

// errDiskFull reports that the cache would take the disk space that it leaves free for the user.
var errDiskFull = fmt.Errorf("%w: its disk has next to %w", ErrFull, syscall.ENOSPC)

// A diskSpace is the size and the free space of a filesystem. Both are 0 if they are unknown.
type diskSpace struct{ size, free int64 }

func diskSpaceOf(file io.ReaderAt) diskSpace {
	var st unix.Statfs_t
	if f, ok := file.(*os.File); !ok || unix.Fstatfs(int(f.Fd()), &st) != nil {
		return diskSpace{}
	}
	return diskSpace{int64(st.Blocks) * st.Bsize, int64(st.Bavail) * st.Bsize}
}

// spare returns how much more the cache may take.
func (d diskSpace) spare() int64 {
	if d.size == 0 {
		return DefaultLimits.Hard
	}
	return d.free - min(d.size/20, 512<<20)
}

// limits returns the default limits for a cache on this disk.
func (d diskSpace) limits() Limits {
	if d.size == 0 {
		return DefaultLimits
	}
	return Limits{Soft: min(DefaultLimits.Soft, d.size/3), Hard: min(DefaultLimits.Hard, d.size/2)}
}

// CheckDisk reports, with [ErrFull], a disk that cannot spare n bytes for scratch files.
func (c *Cache) CheckDisk(n int64) error {
	dir, err := os.Open(filepath.Dir(c.path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if diskSpaceOf(dir).spare() < n {
		return WithPath(c.path, errDiskFull)
	}
	return nil
}

// freeDropped punches holes in the old file where dropped records lie, but only if the new file needs that
// space to fit on the disk. If the process is killed afterwards, the next repair drops the same records.
func (k *KeepSet) freeDropped(old *os.File) error {
	d := diskSpaceOf(old)
	need := k.size + k.size/16 + 64<<10 - d.free
	if d.size == 0 || need <= 0 {
		return nil
	}
	var dropped []store.Ref
	for id, record := range k.records {
		if !k.kept[id] {
			dropped = append(dropped, record.ref)
		}
	}
	slices.SortFunc(dropped, func(a, b store.Ref) int { return cmp.Compare(a.Offset, b.Offset) })
	const block = 4096
	var holes [][2]int64 // Each hole is a start and an end offset.
	for _, ref := range dropped {
		if n := len(holes); n > 0 && holes[n-1][1] == ref.Offset {
			holes[n-1][1] += int64(ref.Size)
		} else {
			holes = append(holes, [2]int64{ref.Offset, ref.Offset + int64(ref.Size)})
		}
	}
	holes = slices.DeleteFunc(holes, func(h [2]int64) bool { return h[1]-h[0] < 4*block })
	for _, h := range holes {
		need -= h[1] - h[0] - 2*block
	}
	if need > 0 {
		return fmt.Errorf("%w: %d MiB more must be free while it is copied", errDiskFull, need>>20+1)
	}
	for _, h := range holes {
		if err := unix.Fallocate(int(old.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, h[0], h[1]-h[0]); err != nil {
			return errors.Join(errDiskFull, err)
		}
	}
	return nil
}
