package cache

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
)

// A blobBuilder builds a blob from new bytes and from blobs that are already stored.
type blobBuilder struct {
	t           *tx
	size        int64
	extents     []extent
	childHeight int    // childHeight is the greatest height among the extents' blobs.
	chunk       []byte // chunk buffers the new bytes that are not stored yet.
	chunkID     ID
	// deflater is set for content that is not compressed already.
	deflater *flate.Writer
}

// copyUpTo extends the blob to the offset end with new bytes from r, which holds the blob's whole content.
func (a *blobBuilder) copyUpTo(r io.ReaderAt, end int64) error {
	for a.size < end && a.t.w.Err() == nil {
		used := len(a.chunk)
		if used == 0 {
			a.chunkID = a.t.newID()
		}
		n := int(min(end-a.size, int64(chunkSize-used)))
		a.chunk = slices.Grow(a.chunk, n)[:used+n]
		if got, err := r.ReadAt(a.chunk[used:], a.size); got < n {
			return err
		}
		a.addExtent(a.chunkID, int64(used), int64(n))
		if len(a.chunk) == chunkSize {
			a.storeChunk()
		}
	}
	return a.t.w.Err()
}

// addExtent appends a range of another blob's stored bytes.
func (a *blobBuilder) addExtent(id ID, offset, length int64) {
	a.size += length
	if n := len(a.extents); n > 0 {
		if last := &a.extents[n-1]; last.blob == id && last.offset+last.length == offset {
			last.length += length
			return
		}
	}
	if length > 0 {
		a.extents = append(a.extents, extent{blob: id, offset: offset, length: length})
	}
}

func (a *blobBuilder) storeChunk() {
	b := &blob{size: int64(len(a.chunk)), data: a.chunk}
	if a.deflater != nil {
		var packed bytes.Buffer
		a.deflater.Reset(&packed)
		_, _ = a.deflater.Write(a.chunk) // Writing to a buffer cannot fail.
		if a.deflater.Close() == nil && packed.Len() < len(a.chunk) {
			b.data, b.deflated = packed.Bytes(), true
		}
	}
	blobLayout.store(a.t, a.chunkID, b)
	a.chunk = a.chunk[:0]
}

// finish stores the blob, whose content has this digest.
func (a *blobBuilder) finish(digest Digest) Content {
	if len(a.chunk) > 0 {
		a.storeChunk()
	}
	id := a.t.newID()
	blobLayout.store(a.t, id, &blob{size: a.size, extents: a.extents, height: a.childHeight + 1, digest: digest})
	a.t.pending[byDigest+digest.key()] = id.value()
	return Content{id, a.size, digest}
}

// putContent stores what r holds, unless the cache has it.
func (t *tx) putContent(r *io.SectionReader) (Content, error) { return (&blobBuilder{t: t}).put(r) }

// putDeflated is [tx.putContent] with compression. It suits archives, which shrink well and are seldom read
// from the cache file, since JVMs share them in the page cache.
func (t *tx) putDeflated(r *io.SectionReader) (Content, error) {
	const level = 3
	deflater, err := flate.NewWriter(nil, level)
	if err != nil {
		return Content{}, err
	}
	return (&blobBuilder{t: t, deflater: deflater}).put(r)
}

func (a *blobBuilder) put(r *io.SectionReader) (Content, error) {
	digest, err := DigestOf(whole(r))
	if err != nil {
		return Content{}, err
	}
	if id, err := a.t.find(byDigest + digest.key()); !errors.Is(err, ErrNotFound) {
		return Content{id, r.Size(), digest}, err
	}
	if err := a.copyUpTo(r, r.Size()); err != nil {
		return Content{}, err
	}
	return a.finish(digest), nil
}

// whole returns a reader of all of r that leaves r's own position alone.
func whole(r *io.SectionReader) *io.SectionReader { return io.NewSectionReader(r, 0, r.Size()) }

func inMemory(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}

// viaScratchFile lets use read at any offset what fill can only write in order.
func (t *tx) viaScratchFile(fill func(io.Writer) error, use func(*io.SectionReader) error) error {
	f, err := t.scratch()
	if err != nil {
		return err
	}
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	size, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(f, 0, size))
}
