package cache

import (
	"fmt"
	"io"
	"sync"

	"classfs/cache/codec"
	"classfs/jar"
)

const (
	// chunkSize is the unit in which large content is stored and checked. It is
	// also the most that the kernel reads ahead.
	chunkSize = 128 << 10
	// maxInline is the largest jar entry that is kept as its jar compressed it,
	// to be inflated whole when it is read.
	maxInline = 4 << 20
	// maxHeight is the height of the outermost blob when a large file lies in jars nested maxDepth deep.
	maxHeight = maxDepth + 2
)

// A blob holds content, either as bytes of its own or as a list of extents of other blobs. Extents let a jar be
// stored without a second copy of its classes.
type blob struct {
	size     int64 // size is the inflated size.
	deflated bool
	data     []byte
	extents  []extent
	height   int        // height exceeds that of every extent's blob, which rules out cycles.
	digest   Digest     // digest is zero in a chunk, which is never looked up by content.
	class    *jar.Class // class is nil unless the blob is a ROM class.

	inflate  sync.Once
	inflated []byte
	err      error
}

// An extent is a range of what another blob stores, deflated or not.
type extent struct {
	blob           ID
	offset, length int64
	end            int64 // end is where the extent ends in its own blob. It is not stored.
}

var (
	blobLayout    = layout[blob]{kindBlob, (*blob).code}
	contentLayout = layout[blob]{kindBlob, (*blob).codeContent} // This one skips the class fields and must not write.
)

func (b *blob) codeContent(c *codec.Coder) {
	codec.Int(c, &b.size)
	c.Bool(&b.deflated)
	c.Bytes(&b.data)
	stored := int64(len(b.data))
	codec.List(c, &b.extents, func(e *extent, c *codec.Coder) {
		codec.Int(c, &e.blob)
		codec.Int(c, &e.offset)
		codec.Int(c, &e.length)
		stored += e.length
		e.end = stored
		c.Require(e.offset >= 0 && e.length > 0 && stored > 0 && len(b.data) == 0 && !b.deflated)
	})
	c.Require(b.size >= 0 && (b.deflated && b.size <= maxInline || !b.deflated && stored == b.size))
	codec.Int(c, &b.height)
	c.Require(b.height >= 0 && b.height <= maxHeight)
	c.Fixed(b.digest[:])
}

func (b *blob) code(c *codec.Coder) {
	b.codeContent(c)
	isClass := b.class != nil
	if c.Bool(&isClass); !isClass {
		return
	}
	if c.Decoding() {
		b.class = new(jar.Class)
	}
	c.String(&b.class.Name)
	codec.Int(c, &b.class.Major)
	codec.Int(c, &b.class.Minor)
	c.String(&b.class.Super)
	c.Strings(&b.class.Interfaces)
}

func (s *ReadView) blob(id ID) (*blob, error) {
	return blobLayout.load(s, id, s.blobs, (*blob).worthCaching)
}

// worthCaching reports whether a sequential reader will need b again. That is so for a list of extents, for the
// chunk with a jar's headers, and for any blob that takes several reads.
func (b *blob) worthCaching() bool { return b.height > 0 || b.digest == Digest{} || b.size > chunkSize }

// Content describes stored bytes.
type Content struct {
	Blob   ID
	Size   int64
	Digest Digest
}

func (f *Content) code(c *codec.Coder) {
	codec.Int(c, &f.Blob)
	codec.Int(c, &f.Size)
	c.Fixed(f.Digest[:])
}

// Describe returns what is known of a blob without reading its content. The
// class is nil unless it is a ROM class.
func (s *ReadView) Describe(id ID) (Content, *jar.Class, error) {
	b, err := s.blob(id)
	if err != nil {
		return Content{}, nil, err
	}
	return Content{id, b.size, b.digest}, b.class, nil
}

// Open returns the content of a blob.
func (s *ReadView) Open(id ID) (*io.SectionReader, error) {
	b, err := s.blob(id)
	if err != nil {
		return nil, err
	}
	return s.contentOf(b), nil
}

func (s *ReadView) contentOf(b *blob) *io.SectionReader {
	return io.NewSectionReader(blobReader{s, b}, 0, b.size)
}

// ReadAll returns the whole content of a blob.
func (s *ReadView) ReadAll(id ID) ([]byte, error) {
	r, err := s.Open(id)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// blobReader relies on its SectionReader to keep reads within the content.
type blobReader struct {
	s *ReadView
	b *blob
}

func (r blobReader) ReadAt(p []byte, offset int64) (int, error) {
	b := r.b
	if len(p) == 0 {
		return 0, nil
	}
	read := b.readInflated
	if !b.deflated {
		read = func(p []byte, offset int64) error { return r.s.readStored(b, p, offset) }
	}
	if err := read(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (b *blob) isDeflatedChunk() bool { return b.deflated && b.digest == Digest{} }

// readInflated fills p from the content of a deflated blob. It caches the content only after a partial read.
func (b *blob) readInflated(p []byte, offset int64) (err error) {
	switch {
	case offset > b.size-int64(len(p)):
		return errBadExtent
	case int64(len(p)) == b.size:
		err = jar.Inflate(p, b.data)
	default:
		b.inflate.Do(func() {
			b.inflated = make([]byte, b.size)
			b.err = jar.Inflate(b.inflated, b.data)
		})
		err = b.err
		copy(p, b.inflated[offset:])
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}
