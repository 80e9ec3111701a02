package registry

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/codec"
)

// These limits on a bundle are far above what real applications need.
const (
	maxBundleSize = 4 << 20
	maxBlobs      = 16384
	maxArchives   = 64
	maxFileSize   = 16 << 30
	maxListSize   = 64 << 20
)

// A bundle says how an artifact's other blobs make up a classpath.
type bundle struct {
	name   string
	files  []file
	offers []RemoteArchive
	packs  packs // The packs are listed in a layer of their own.
}

// A file is a jar. A fat jar is sent as its nested jars plus its shell, which is the bytes around them, so that
// a new version shares the unchanged libraries with the last.
type file struct {
	name string
	blob
	shell  blob
	nested []nested // The nested jars are in the order of their offsets.
}

type nested struct {
	offset int64
	blob
}

// A RemoteArchive is an archive in a registry. Its Object, Version, Image and List are not set.
type RemoteArchive struct {
	cache.Archive
	image, list gzipped
}

// A gzipped pairs some content with the blob that holds it compressed.
type gzipped struct{ content, gzip blob }

func (b *blob) code(c *codec.Coder) {
	c.Fixed(b.digest[:])
	codec.Int(c, &b.size)
	c.Require(b.size >= 0 && b.size <= maxFileSize)
}

func (b *bundle) code(c *codec.Coder) {
	c.String(&b.name)
	budget := maxBlobs
	boundedList(c, &budget, &b.files, func(f *file) {
		c.String(&f.name)
		f.code(c)
		f.shell.code(c)
		boundedList(c, &budget, &f.nested, func(n *nested) {
			codec.Int(c, &n.offset)
			n.code(c)
		})
	})
	budget = maxArchives
	boundedList(c, &budget, &b.offers, func(o *RemoteArchive) { o.code(c) })
}

func (o *RemoteArchive) code(c *codec.Coder) {
	for _, s := range []*string{&o.SpecKey, &o.App, &o.File, &o.About, &o.Flag} {
		c.String(s)
	}
	for _, b := range []*blob{&o.image.content, &o.image.gzip, &o.list.content, &o.list.gzip} {
		b.code(c)
	}
	codec.Int(c, &o.Classes)
	c.Strings(&o.Args)
	c.Bool(&o.IgnoresMtime)
	budget := maxBlobs
	boundedList(c, &budget, &o.Inputs, func(in *cache.Input) { in.Code(c) })
	o.Recipe.Code(c)
}

// boundedList is codec.List for untrusted input. It refuses more than budget elements, and deducts them from
// it.
func boundedList[T any](c *codec.Coder, budget *int, list *[]T, layout func(*T)) {
	n := len(*list)
	codec.Int(c, &n)
	if c.Decoding() {
		fits := n >= 0 && n <= *budget
		if c.Require(fits); !fits || n == 0 {
			return
		}
		*list, *budget = make([]T, n), *budget-n
	}
	for i := range *list {
		layout(&(*list)[i])
	}
}

// parseBundle decodes and validates untrusted data.
func parseBundle(data []byte) (*bundle, error) {
	b := new(bundle)
	if codec.Decode(data, b.code) != nil || len(data) > maxBundleSize {
		return nil, fmt.Errorf("its bundle is malformed, or has over %d jars or %d archives", maxBlobs, maxArchives)
	}
	if len(b.files) == 0 {
		return nil, errors.New("it holds no jar")
	}
	if err := cache.CheckName(b.name); err != nil {
		return nil, err
	}
	for _, f := range b.files {
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	for _, o := range b.offers {
		if err := o.check(); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (f file) check() error {
	if err := cache.CheckName(f.name); err != nil {
		return err
	}
	var end, inside int64
	for _, n := range f.nested {
		if n.offset < end || n.offset > f.size-n.size {
			return fmt.Errorf("%s: its parts overlap, or lie outside it", f.name)
		}
		end, inside = n.offset+n.size, inside+n.size
	}
	if inside+f.shell.size != f.size {
		return fmt.Errorf("%s: its parts do not add up to its size", f.name)
	}
	return nil
}

func (o *RemoteArchive) check() error {
	for _, name := range []string{o.SpecKey, o.App, o.File} {
		if err := cache.CheckName(name); err != nil {
			return err
		}
	}
	r := o.Recipe
	paths := slices.DeleteFunc([]string{r.Root, r.Dir, r.Home}, func(p string) bool { return p == "" })
	for _, in := range o.Inputs {
		// A launch reads any input that has the stated size. Size 0 would match a pipe, and the read would
		// hang.
		if in.Stamp.Size <= 0 && in.Stamp != (cache.Stamp{}) {
			return fmt.Errorf("the input %q has no size", in.Path)
		}
		paths = append(paths, in.Path)
	}
	for _, p := range paths {
		if !path.IsAbs(p) || strings.ContainsRune(p, 0) {
			return fmt.Errorf("%q is no absolute path", p)
		}
	}
	switch {
	case (r.Root == "") == (len(r.ClassPath) == 0):
		return errors.New("an archive is neither for a fat jar nor for a class path")
	case o.list.content.size > maxListSize:
		return fmt.Errorf("a class list is over %d MiB", maxListSize>>20)
	}
	return nil
}

// gaps returns where the shell's bytes lie in the file, as offsets and sizes.
func (f file) gaps() (gaps [][2]int64) {
	var end int64
	for _, n := range append(slices.Clone(f.nested), nested{offset: f.size}) {
		gaps, end = append(gaps, [2]int64{end, n.offset - end}), n.offset+n.size
	}
	return gaps
}
