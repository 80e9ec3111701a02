package cache

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"classfs/cache/codec"
)

// An Archive is an image of parsed classes that a JVM maps, with the means to
// use it and to make it again. Its Name is its key.
type Archive struct {
	Object
	// SpecKey stands for the commands that the archive fits. The latest archive
	// with a spec key supersedes the others.
	SpecKey string
	// App stands for the application across its versions, so that the last
	// class list outlives a redeploy. It may be empty.
	App string
	// Version is the classpath that the archive was built for; 0 if the cache does not hold it.
	Version ID
	// Inputs are the files that were read in place.
	Inputs []Input

	File    string // the image's file name
	Image   Content
	List    Content
	Classes int      // in the list
	About   string   // what it was built for, for people
	Flag    string   // the JVM option that the image's path completes
	Args    []string // the rest of a command line that uses it

	// IgnoresMtime says that the image is accepted whatever the mtimes of its inputs are.
	IgnoresMtime bool
	Recipe       Recipe
	// UnpatchedImage is the same image before it was made to ignore mtimes. It is for a
	// reader that has nobody else to check the inputs for it.
	UnpatchedImage Content
}

// An Input is a file whose content an archive depends on. One that must stay
// absent has the zero Digest.
type Input struct {
	Source
	Digest Digest
}

// AnyTime is the Mtime of an input whose mtime does not count.
const AnyTime = -1

// Matches reports whether a file with this stamp has the input's size and, in whole seconds, its mtime.
func (in Input) Matches(now Stamp) bool {
	const second = int64(time.Second)
	return in.Stamp.Size == now.Size && (in.Stamp.Mtime == AnyTime || in.Stamp.Mtime/second == now.Mtime/second)
}

// Code visits the input's fields for package codec.
func (in *Input) Code(c *codec.Coder) {
	in.Source.Code(c)
	c.Fixed(in.Digest[:])
}

func (a *Archive) code(c *codec.Coder) {
	a.Object.code(c)
	c.String(&a.SpecKey)
	c.String(&a.App)
	codec.Int(c, &a.Version)
	codec.List(c, &a.Inputs, (*Input).Code)
	c.String(&a.File)
	c.Require(isElement(a.File))
	a.Image.code(c)
	a.List.code(c)
	codec.Int(c, &a.Classes)
	c.String(&a.About)
	c.String(&a.Flag)
	c.Strings(&a.Args)
	c.Bool(&a.IgnoresMtime)
	a.Recipe.Code(c)
	a.UnpatchedImage.code(c)
}

// Path returns where the image lies below a mount or a folder of plain copies.
func (a *Archive) Path() string { return "aot/" + a.Name + "/" + a.File }

// HasImage reports whether a is more than a class list that was pulled.
func (a *Archive) HasImage() bool { return a.Image.Size > 0 }

// InputsChanged reports whether the stamp of an input no longer matches. A change
// that keeps its size and mtime shows in the archive's version.
func (a *Archive) InputsChanged() bool {
	return slices.ContainsFunc(a.Inputs, func(in Input) bool { return !in.Matches(Inspect(in.Path).Stamp) })
}

// ArchivesByAge returns the archives that can be read, the oldest first.
func (s *ReadView) ArchivesByAge() ([]*Archive, error) {
	all, err := s.Archives().All()
	slices.SortFunc(all, func(a, b *Archive) int { return cmp.Compare(a.ID, b.ID) })
	return all, err
}

// ArchiveForSpec returns the latest archive with a spec key.
func (s *ReadView) ArchiveForSpec(key string) (*Archive, error) {
	return s.Archives().under(archiveBySpec + key)
}

// ArchiveOfApp returns the latest archive of an application.
func (s *ReadView) ArchiveOfApp(app string) (*Archive, error) {
	return s.Archives().under(archiveByApp + app)
}

// Publish stores a with its image and class list, and fills in its Object, Image and List.
// Unless it is "", the file unpatched becomes the field of that name.
func (c *Cache) Publish(ctx context.Context, a *Archive, image, unpatched string, list []byte) error {
	if !isElement(a.File) {
		return fmt.Errorf("%q cannot be the file name of an archive", a.File)
	}
	return c.update(ctx, func(t *tx) (err error) {
		if a.Version != 0 { // a collection may have come in between
			if _, err := t.Versions().ByID(a.Version); err != nil {
				return err
			}
		}
		if a.Image, err = t.putFile(image); err != nil {
			return err
		}
		if unpatched != "" {
			if a.UnpatchedImage, err = t.putVariant(a.Image, unpatched); err != nil {
				return err
			}
		}
		if a.List, err = t.putBytes(list); err != nil {
			return err
		}
		// The image is part of the key, because what a key names never changes.
		key := DigestOfStrings(a.SpecKey, a.Image.Digest.String(), a.List.Digest.String(), a.About).Short()
		if same, err := t.Archives().Named(key); err == nil {
			a.Object = same.Object
		} else {
			a.Object = t.newObject(key)
		}
		t.Archives().layout.store(t, a.ID, a)
		t.indexArchive(a)
		return nil
	})
}

func (t *tx) indexArchive(a *Archive) {
	t.pending[archiveByKey+a.Name] = a.ID.value()
	t.pending[archiveBySpec+a.SpecKey] = a.ID.value()
	if a.App != "" {
		t.pending[archiveByApp+a.App] = a.ID.value()
	}
}

func (t *tx) putFile(path string) (Content, error) {
	f, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return Content{}, WithPath(path, err)
	}
	defer f.Close()
	return t.putDeflated(io.NewSectionReader(f, 0, info.Size()))
}

func (t *tx) putBytes(b []byte) (Content, error) { return t.putDeflated(inMemory(b)) }
