package sidecar

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/recovered"
)

// A Copy is a plain, immutable file that the sidecar should hold.
type Copy struct {
	Path       string // below the sidecar, the same as below a mount
	Size       int64
	Digest     cache.Digest
	Mtime      int64 // in seconds, which a JVM checks against its archive; 0 for any
	Executable bool
	Write      func(io.Writer) error
}

// CopyOf returns the copy of stored content.
func CopyOf(view *cache.ReadView, path string, content cache.Content) Copy {
	return Copy{Path: path, Size: content.Size, Digest: content.Digest, Write: func(w io.Writer) error {
		r, err := view.Open(content.Blob)
		if err == nil {
			_, err = io.CopyBuffer(w, r, make([]byte, min(content.Size+1, 1<<20)))
		}
		return err
	}}
}

// SizeOf returns the bytes that copies take.
func SizeOf(copies []Copy) (size int64) {
	for _, c := range copies {
		size += c.Size
	}
	return size
}

// CopiesOfVM returns the copies of a VM's files.
func CopiesOfVM(view *cache.ReadView, vm *cache.VM) ([]Copy, error) {
	tree, err := view.Tree(vm.Tree)
	if err != nil {
		return nil, err
	}
	var copies []Copy
	for i, e := range tree.Entries {
		// The only links that jlink makes lead to licences that are there anyway.
		if e.Kind != cache.File && e.Kind != cache.Program {
			continue
		}
		content, _, err := view.Describe(e.Ref)
		if err != nil {
			return nil, err
		}
		file := CopyOf(view, vm.Path()+"/"+tree.Path(i), content)
		file.Executable = e.Kind == cache.Program
		copies = append(copies, file)
	}
	return copies, nil
}

// Missing returns those of copies that are missing from d, are damaged or have
// the wrong mtime. It reads only files whose stamps have moved, and writes nothing.
func (d Dir) Missing(dc *DigestCache, copies []Copy) []Copy {
	var lacking []Copy
	inImage := d.inImage()
	for _, c := range copies {
		if stamp, whole := d.check(dc, c, inImage); !whole || !c.hasMtime(stamp) {
			lacking = append(lacking, c)
		}
	}
	return lacking
}

func (c Copy) hasMtime(stamp cache.Stamp) bool {
	return c.Mtime == 0 || stamp.Mtime/int64(time.Second) == c.Mtime
}

// inImage reports whether d lies in a container's read-only image. Stamps never
// match there, but the files came with the image's digests, as the JDK's did.
func (d Dir) inImage() bool {
	var st unix.Statfs_t
	return unix.Statfs(d.path, &st) == nil && st.Flags&unix.ST_RDONLY != 0 &&
		(st.Type == unix.OVERLAYFS_SUPER_MAGIC || st.Type == unix.SQUASHFS_MAGIC || st.Type == unix.EROFS_SUPER_MAGIC_V1)
}

func (d Dir) check(dc *DigestCache, c Copy, inImage bool) (stamp cache.Stamp, whole bool) {
	path := d.Path(c.Path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != c.Size {
		return cache.Stamp{}, false
	}
	stamp = cache.StampOf(info)
	if inImage && dc.lookUp(path).digest == c.Digest { // it was whole when the image was built
		return stamp, true
	}
	digest, err := dc.Digest(path, stamp)
	return stamp, err == nil && digest == c.Digest
}

// EnsureCopies makes or mends the copies that the sidecar of c lacks, within its hard limit.
func EnsureCopies(c *cache.Cache, dc *DigestCache, copies []Copy) error {
	d := Of(c.Path())
	var room int64
	var missing []Copy
	for _, file := range d.Missing(dc, copies) {
		if _, whole := d.check(dc, file, false); !whole || d.setMtime(dc, file, dc.lookUp(d.Path(file.Path))) != nil {
			missing, room = append(missing, file), room+file.Size
		}
	}
	if len(missing) == 0 {
		return nil
	}
	release, err := c.Reserve(room)
	if err != nil {
		return err
	}
	defer release()
	return recovered.Each(missing, runtime.GOMAXPROCS(0), func(_ int, file Copy) error { return d.write(dc, file) })
}

// write goes by rename, so that a JVM which has the old file open keeps it.
func (d Dir) write(dc *DigestCache, c Copy) error {
	var f fingerprint
	err := d.install(c.Path, d.copyMode(c.Executable), func(file *os.File) (err error) {
		if f, err = fingerprintOf(file, c.Write); err == nil && f.digest != c.Digest {
			return fmt.Errorf("the source of %s: %w", c.Path, ErrChanged)
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.setMtime(dc, c, f)
}

// setMtime gives a whole copy its mtime, and remembers it as it then is.
func (d Dir) setMtime(dc *DigestCache, c Copy, f fingerprint) error {
	path := d.Path(c.Path)
	if c.Mtime != 0 {
		if err := os.Chtimes(path, time.Time{}, time.Unix(c.Mtime, 0)); err != nil {
			return err
		}
	}
	info, err := os.Lstat(path)
	if err == nil {
		f.stamp = cache.StampOf(info)
		dc.remember(path, f)
	}
	return err
}

func (d Dir) copyMode(program bool) fs.FileMode {
	if program {
		return searchable(d.mode &^ 0o222)
	}
	return d.mode &^ 0o222
}
