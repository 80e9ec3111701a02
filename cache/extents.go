package cache

import (
	"fmt"
	"sort"
	"sync"

	"classfs/cache/internal/store"
)

var errBadExtent = fmt.Errorf("%w: an extent lies outside its blob", ErrDamaged)

// readStored fills p from the bytes that b stores. A deflated chunk is read as if it were stored inflated.
func (s *ReadView) readStored(b *blob, p []byte, offset int64) error {
	if b.isDeflatedChunk() {
		return b.readInflated(p, offset)
	}
	if len(b.extents) == 0 {
		if offset > int64(len(b.data)) || copy(p, b.data[offset:]) < len(p) {
			return errBadExtent
		}
		return nil
	}
	endsAfter := func(at int64) int {
		return sort.Search(len(b.extents), func(i int) bool { return b.extents[i].end > at })
	}
	last := endsAfter(offset + int64(len(p)) - 1)
	if last == len(b.extents) {
		return errBadExtent
	}
	extents := b.extents[endsAfter(offset) : last+1]

	g := extentReaders.Get().(*extentReader)
	defer extentReaders.Put(g)
	if err := g.locate(s, extents); err != nil {
		return err
	}
	for i, e := range extents {
		part, err := g.part(s, e.blob, g.refs[i:])
		if err != nil {
			return err
		}
		n := min(int64(len(p)), e.end-offset)
		from := e.offset + e.length - (e.end - offset)
		if part.height >= b.height || from < 0 {
			return errBadExtent
		}
		if err := s.readStored(part, p[:n], from); err != nil {
			return err
		}
		p, offset = p[n:], offset+n
	}
	return nil
}

// An extentReader loads the blobs of a run of extents. In a jar, these alternate between a chunk of headers and
// small entries, most of which lie side by side in the file.
type extentReader struct {
	refs    []store.Ref
	window  store.Window
	entry   blob
	chunk   *blob
	chunkID ID
}

var extentReaders = sync.Pool{New: func() any { return new(extentReader) }}

func (g *extentReader) locate(s *ReadView, extents []extent) (err error) {
	g.refs, g.chunk = g.refs[:0], nil
	g.window.Reset()
	for i, e := range extents {
		var ref store.Ref
		if i >= 2 && extents[i-2].blob == e.blob {
			ref = g.refs[i-2]
		} else if ref, err = s.recordOf(e.blob); err != nil {
			return err
		}
		g.refs = append(g.refs, ref)
	}
	return nil
}

// part returns the blob at the first of refs. It is valid until the next call.
func (g *extentReader) part(s *ReadView, id ID, refs []store.Ref) (*blob, error) {
	if g.chunk != nil && id == g.chunkID {
		return g.chunk, nil
	}
	if ref := refs[0]; ref.Size < chunkSize && !s.blobs.Contains(ref.Offset) {
		record, err := g.window.Read(s.file, refs)
		if err != nil {
			return nil, err
		}
		g.entry = blob{}
		if err := contentLayout.decode(record, id, ref, &g.entry); err != nil || !g.entry.worthCaching() {
			return &g.entry, err
		}
	}
	part, err := s.blob(id)
	if err == nil && part.digest == (Digest{}) {
		g.chunk, g.chunkID = part, id
	}
	return part, err
}
