package snapstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"classfs/cache"
	"classfs/cache/codec"
)

// A Snapshot is the image of a process, and all that must be as it was for the
// image to be of use.
type Snapshot struct {
	Name string
	Dir  string

	Created int64  // It counts seconds since 1970.
	Main    string // It names the jar or class, for people.
	// Properties describe the launch that it stands in for.
	Properties []Property
	// Volatile holds the variables that may differ in a restore, and ReadVariables names
	// the variables that the application has looked up.
	Volatile      []Property
	ReadVariables []string
	// Inputs are the files that the process has read or looked for.
	Inputs []Input
	// Copies holds the paths in the sidecar that it needs, such as its archive's.
	Copies []string
	// ForOtherUser marks a snapshot that root restores with another user's rights. That user's
	// CRIU is handed the image's open folder, so the modes in that folder let anybody read.
	ForOtherUser bool
	Process

	image []Input // Their paths are relative to ImageDir.
}

// A Property is something about a launch. Its value may be secret, so only a digest is kept.
type Property struct {
	Name   string
	Digest cache.Digest
}

func (s *Snapshot) code(c *codec.Coder) {
	property := func(f *Property, c *codec.Coder) {
		c.String(&f.Name)
		c.Fixed(f.Digest[:])
	}
	codec.Int(c, &s.Created)
	c.String(&s.Main)
	codec.List(c, &s.Properties, property)
	codec.List(c, &s.Volatile, property)
	c.Strings(&s.ReadVariables)
	codec.List(c, &s.Inputs, (*Input).Code)
	c.Strings(&s.Copies)
	c.Bool(&s.ForOtherUser)
	s.Code(c)
	codec.List(c, &s.image, (*Input).Code)
}

func (s *Snapshot) manifestPath() string { return filepath.Join(s.Dir, "manifest") }

// ImageDir returns the folder of CRIU's files.
func (s *Snapshot) ImageDir() string { return filepath.Join(s.Dir, "image") }

// OpenImage opens that folder.
func (s *Snapshot) OpenImage() (*os.File, error) { return openOwn(s.ImageDir()) }

// MemoryFile names the file of the image that all restores map.
const MemoryFile = "memory"

// MemoryPath returns the path of [MemoryFile].
func (s *Snapshot) MemoryPath() string { return filepath.Join(s.ImageDir(), MemoryFile) }

// Size returns the number of bytes in the image.
func (s *Snapshot) Size() (size int64) {
	for _, file := range s.image {
		size += file.Stamp.Size
	}
	return size
}

// Digest stands for the whole image.
func (s *Snapshot) Digest() cache.Digest {
	var parts []string
	for _, file := range s.image {
		parts = append(parts, file.Path, file.Digest.String())
	}
	return cache.DigestOfStrings(parts...)
}

// NoteUse records that the snapshot was restored now.
func (s *Snapshot) NoteUse() error { return os.Chtimes(s.Dir, time.Time{}, time.Now()) }

// LastUse returns when the snapshot was last restored, or else taken.
func (s *Snapshot) LastUse() time.Time {
	info, err := os.Stat(s.Dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// ErrStale reports a snapshot of which an input has changed.
var ErrStale = errors.New("has changed since the application looked at it")

// Stale returns [ErrStale], with the file, if an input has changed.
func (s *Snapshot) Stale() error {
	for i := range s.Inputs {
		if in := &s.Inputs[i]; !in.holds(in.Path) {
			return fmt.Errorf("%s %w", in.Path, ErrStale)
		}
	}
	return nil
}

// Check reports a snapshot that is stale or damaged. It reads only files whose
// stamps have moved, and notes the new stamps if it can.
func (s *Snapshot) Check() error {
	before := slices.Concat(s.Inputs, s.image)
	if err := errors.Join(s.Stale(), s.checkImage(false)); err != nil {
		return err
	}
	if !slices.Equal(before, slices.Concat(s.Inputs, s.image)) {
		_ = WriteIfChanged(s.manifestPath(), codec.Seal(s.code), 0o600) // If it fails, they are read again next time.
	}
	return nil
}

func (s *Snapshot) checkImage(read bool) error {
	for i := range s.image {
		file := &s.image[i]
		if read {
			file.Stamp.Inode = 0
		}
		if path := filepath.Join(s.ImageDir(), file.Path); !file.holds(path) {
			return cache.WithPath(path, cache.ErrDamaged)
		}
	}
	return nil
}
