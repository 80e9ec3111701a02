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

// errDiskFull reports that the cache would take the space that it leaves to the user.
var errDiskFull = fmt.Errorf("%w: its disk has next to %w", ErrFull, syscall.ENOSPC)

// A disk is the size and the free space of a filesystem. Both are 0 if it does not tell.
type disk struct{ size, free int64 }

func diskOf(file io.ReaderAt) disk {
	var st unix.Statfs_t
	if f, ok := file.(*os.File); !ok || unix.Fstatfs(int(f.Fd()), &st) != nil {
		return disk{}
	}
	return disk{int64(st.Blocks) * st.Bsize, int64(st.Bavail) * st.Bsize}
}

// spare returns how much more the cache may take.
func (d disk) spare() int64 {
	if d.size == 0 {
		return DefaultLimits.Hard
	}
	return d.free - min(d.size/20, 512<<20)
}

// limits returns those that hold on this disk until others are set.
func (d disk) limits() Limits {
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
	if diskOf(dir).spare() < n {
		return WithPath(c.path, errDiskFull)
	}
	return nil
}

// freeDropped gives the space of the records that are not kept back at once, if
// the new file would otherwise not fit on the disk and then does. Should we be
// killed now, the next repair drops the same.
func (v *Sieve) freeDropped(old *os.File) error {
	d := diskOf(old)
	need := v.size + v.size/16 + 64<<10 - d.free
	if d.size == 0 || need <= 0 {
		return nil
	}
	var dropped []store.Ref
	for id, record := range v.records {
		if !v.kept[id] {
			dropped = append(dropped, record.ref)
		}
	}
	slices.SortFunc(dropped, func(a, b store.Ref) int { return cmp.Compare(a.Offset, b.Offset) })
	const block = 4096
	var holes [][2]int64 // from and to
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
