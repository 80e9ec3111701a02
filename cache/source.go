package cache

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"classfs/cache/codec"
	"classfs/jar"
)

// A Stamp is what changes when a file does. Tools put the old size and mtime
// back, but they cannot put back the ctime. The zero Stamp is that of a file
// that is not there.
type Stamp struct {
	Size         int64
	Mtime, Ctime int64 // nanoseconds since 1970
	Inode        uint64
}

// StampOf returns the stamp of a file.
func StampOf(info fs.FileInfo) Stamp { return StampOfStat(info.Sys().(*syscall.Stat_t)) }

// StampOfStat is [StampOf] for what the system call returns.
func StampOfStat(st *syscall.Stat_t) Stamp {
	return Stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino}
}

// Code visits the stamp's fields for package codec.
func (s *Stamp) Code(c *codec.Coder) {
	codec.Int(c, &s.Size)
	codec.Int(c, &s.Mtime)
	codec.Int(c, &s.Ctime)
	codec.Int(c, &s.Inode)
}

// SettlesAt returns the time from which a further change is sure to move the
// stamp. File times come from a clock that ticks only every few milliseconds,
// or seconds, so content read before then may change unseen.
func (s Stamp) SettlesAt() time.Time {
	tick := 12 * time.Millisecond
	if s.Ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	changed := time.Unix(0, s.Ctime)
	if time.Until(changed) > tick { // stamped by another clock: waiting will not help
		return time.Time{}
	}
	return changed.Add(tick)
}

// WithoutCtime reports whether another file could be given this stamp. Filesystem
// images such as squashfs and EROFS have no ctime and show the mtime for it, so
// two reproducible builds of one can agree in all but content.
func (s Stamp) WithoutCtime() bool {
	return s != Stamp{} && s.Ctime == s.Mtime && s.Ctime%int64(time.Second) == 0
}

// A Source is a file or folder as it was when it was read.
type Source struct {
	Path  string // absolute
	Stamp Stamp
	Files int // how many a folder holds
}

// Code visits the source's fields for package codec.
func (s *Source) Code(c *codec.Coder) {
	c.String(&s.Path)
	s.Stamp.Code(c)
	codec.Int(c, &s.Files)
}

// Inspect returns path as it is now. The stamp of a folder sums up all that is
// in it, and what cannot be reached has the zero stamp.
func Inspect(path string) Source {
	info, err := os.Stat(path)
	if err != nil {
		return Source{Path: path}
	}
	source := Source{Path: path, Stamp: StampOf(info)}
	if !info.IsDir() {
		return source
	}
	sum := xxhash.New()
	err = jar.WalkFolder(path, func(name string, info fs.FileInfo) error {
		stamp := StampOf(info)
		source.Files++
		source.Stamp.Mtime = max(source.Stamp.Mtime, stamp.Mtime)
		source.Stamp.Ctime = max(source.Stamp.Ctime, stamp.Ctime)
		_, err := sum.Write(codec.Encode(func(c *codec.Coder) {
			c.String(&name)
			stamp.Code(c)
		}))
		return err
	})
	fmt.Fprint(sum, err) // a folder that can no longer be read has changed too
	source.Stamp.Inode ^= sum.Sum64()
	return source
}

// Changed reports whether the source is no longer as it was.
func (s Source) Changed() bool { return Inspect(s.Path) != s }

// AnyChanged reports whether any of sources is no longer as it was.
func AnyChanged(sources []Source) bool { return slices.ContainsFunc(sources, Source.Changed) }

// outdated reports whether v's sources have moved or, where their stamps cannot
// tell, have other content.
func (v *Version) outdated() bool {
	if AnyChanged(v.Sources) {
		return true
	}
	return anyWithoutCtime(v.Sources) && slices.ContainsFunc(v.Files(), func(m Member) bool {
		s := v.Sources[m.Source]
		return s.Stamp.WithoutCtime() && !FileIs(s.Path, m.Size, m.Digest) && !folderIs(s.Path, m.Digest)
	})
}

// folderIs reports whether path is a folder that packs into the jar with this digest.
func folderIs(path string, digest Digest) bool {
	hash := sha256.New()
	return jar.PackFolder(hash, path) == nil && Digest(hash.Sum(nil)) == digest
}

func anyWithoutCtime(sources []Source) bool {
	return slices.ContainsFunc(sources, func(s Source) bool { return s.Stamp.WithoutCtime() })
}

// FileIs reports whether path is a regular file of this size and digest.
func FileIs(path string, size int64, digest Digest) bool {
	f, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	if info.Size() != size {
		return false
	}
	actual, err := DigestOf(f)
	return err == nil && actual == digest
}
