package snapstore

import (
	"io/fs"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/cache/procs"
)

// An Aspect is what a process has learnt of a path.
type Aspect uint8

// These are the aspects.
const (
	Presence Aspect = iota // It knows whether a file is there, and of what kind.
	Content                // It knows the bytes of a regular file.
	Listing                // It knows the names in a folder.
	Target                 // It knows what a link points to.
)

// An Input is one aspect of a path, as it was.
type Input struct {
	Path   string
	Aspect Aspect
	Stamp  cache.Stamp // Only Content has one.
	Digest cache.Digest
	// Own marks a path at or below one that the process made itself. It holds too if nothing is there.
	Own bool
	// TrustStamp marks content for which an equal stamp is enough even in a filesystem
	// image, because a property tells its builds apart.
	TrustStamp bool
	// readOn is the mount on which the content was last read, if its stamp alone proves nothing.
	readOn cache.Digest
	// Logs are left out of a Listing, since they come and go.
	Logs LogNames
}

// Code visits the input's fields for package codec.
func (in *Input) Code(c *codec.Coder) {
	c.String(&in.Path)
	codec.Int(c, &in.Aspect)
	in.Stamp.Code(c)
	c.Fixed(in.Digest[:])
	c.Bool(&in.Own)
	c.Bool(&in.TrustStamp)
	c.Fixed(in.readOn[:])
	c.String((*string)(&in.Logs))
}

// Observe returns an aspect of path as it is now, without reading any content:
// [Draft.Publish] does that. What has no content is observed for its presence.
func Observe(path string, aspect Aspect) Input { return ObserveWithout(path, aspect, "") }

// ObserveWithout is [Observe] with these logs left out of a listing.
func ObserveWithout(path string, aspect Aspect, logs LogNames) Input {
	in := Input{Path: path, Aspect: aspect, Logs: logs}
	switch aspect {
	case Target:
		target, _ := os.Readlink(path)
		in.Digest = cache.DigestOfStrings(target)
	case Listing:
		var names []string
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if !logs.Include(entry.Name()) {
				names = append(names, entry.Name())
			}
		}
		in.Digest = cache.DigestOfStrings(names...)
	default:
		info, err := os.Stat(path)
		if err == nil && aspect == Content && info.Mode().IsRegular() {
			in.Stamp = cache.StampOf(info)
			break
		}
		if in.Aspect = Presence; err == nil {
			in.Digest = cache.DigestOfStrings(strconv.Itoa(int(info.Mode() & fs.ModeType)))
		}
	}
	return in
}

// holds reports whether path is as the input has it, and then takes on its stamp.
func (in *Input) holds(path string) bool {
	if in.Own {
		if _, err := os.Lstat(path); err != nil {
			return true
		}
	}
	now := ObserveWithout(path, in.Aspect, in.Logs)
	if in.Aspect != Content {
		return now.Digest == in.Digest
	}
	if now.Aspect != Content || now.Stamp.Size != in.Stamp.Size {
		return false
	}
	if now.Stamp == in.Stamp && (in.TrustStamp || !now.Stamp.WithoutCtime()) {
		return true
	}
	var mount cache.Digest
	if now.Stamp.WithoutCtime() {
		mount = mountOf(path)
	}
	if now.Stamp == in.Stamp && mount != (cache.Digest{}) && mount == in.readOn {
		return true
	}
	settled := time.Now().After(now.Stamp.SettlesAt())
	if now.read(false) != nil || now.Digest != in.Digest {
		return false
	}
	if settled {
		in.Stamp, in.readOn = now.Stamp, mount
	}
	return true
}

// mountOf identifies the mount of the block device that holds path, or else returns zero. Another
// image can repeat a file's stamp, but only in another mount, and the kernel never repeats this id.
func mountOf(path string) cache.Digest {
	var st unix.Statx_t
	boot := procs.BootID()
	if boot == "" || unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MNT_ID_UNIQUE, &st) != nil || st.Mask&unix.STATX_MNT_ID_UNIQUE == 0 || st.Dev_major == 0 {
		return cache.Digest{}
	}
	return cache.DigestOfStrings(boot, strconv.FormatUint(st.Mnt_id, 10))
}

// read fills in the digest of content that still has its stamp.
func (in *Input) read(flush bool) error {
	f, err := os.Open(in.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	if in.Digest, err = cache.DigestOf(f); err != nil {
		return err
	}
	if info, err := f.Stat(); err != nil || cache.StampOf(info) != in.Stamp {
		return ErrStale
	}
	if flush {
		return f.Sync()
	}
	return nil
}
