package cache

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"classfs/jar"
)

const (
	// maxBuffered is the largest jar that is read in one call rather than entry by entry.
	maxBuffered = 8 << 20
	// maxImplied bounds the folders that a jar's names imply beyond one for each
	// entry. One name can imply two thousand.
	maxImplied = 1 << 16
)

// A parcel is a jar on its way into the cache.
type parcel struct {
	*io.SectionReader
	data   []byte // all of it, if it is buffered
	digest Digest

	// What open finds out.
	pieces   []piece  // in the order of the jar's directory
	files    []*piece // in the order of their bytes
	inflated int64
}

func readParcel(r *io.SectionReader) (j *parcel, err error) {
	j = &parcel{SectionReader: r}
	if r.Size() <= maxBuffered {
		if j.data, err = j.slice(0, r.Size()); err != nil {
			return nil, err
		}
		j.SectionReader = inMemory(j.data)
	}
	j.digest, err = DigestOf(whole(j.SectionReader))
	return j, err
}

func (j *parcel) slice(offset, size int64) ([]byte, error) {
	if j.data != nil {
		return j.data[offset : offset+size], nil
	}
	b := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(j, offset, size), b)
	return b, err
}

// open reads the jar's directory, unless it has done so before. It refuses one that
// is too large for maxEntries, unless that is 0.
func (j *parcel) open(maxEntries int64) error {
	if j.pieces != nil {
		return nil
	}
	file, err := jar.OpenAtMost(j, j.Size(), int(cmp.Or(min(maxEntries, jar.MaxEntries), jar.MaxEntries)))
	if err != nil {
		return err
	}
	pieces := make([]piece, len(file.Entries))
	files := make([]*piece, 0, len(pieces))
	var inflated int64
	for i, e := range file.Entries {
		p := &pieces[i]
		if p.Entry = e; e.IsDir() {
			continue
		}
		if p.raw, err = e.Raw(); err != nil {
			return err
		}
		_, p.offset, _ = p.raw.Outer()
		files, inflated = append(files, p), inflated+e.Size
	}
	slices.SortStableFunc(files, func(a, b *piece) int { return cmp.Compare(a.offset, b.offset) })
	j.pieces, j.files, j.inflated = pieces, files, inflated
	return nil
}

// list builds the tree of a jar whose pieces are stored.
func (j *parcel) list() (*Tree, error) {
	var root sapling
	implied := 0
	// Backwards, because among entries of one name the JVM takes the last.
	for _, p := range slices.Backward(j.pieces) {
		e := Entry{Kind: File, Ref: p.blob, Size: p.Size, Modified: max(p.Modified.Unix(), 0)}
		if p.IsDir() {
			e.Kind, e.Size = Folder, 0
		} else if p.isClass {
			e.Kind = Class
		}
		if implied += root.insert(strings.TrimSuffix(p.Name, "/"), e); implied > maxImplied+len(j.pieces) {
			return nil, fmt.Errorf("%w: its names imply over %d more folders than it has entries", jar.ErrLimit, maxImplied)
		}
	}
	for _, p := range j.files {
		if p.tree != 0 && root.at(p.Name).Ref == p.blob { // not that of a jar that lost its name
			root.insert(p.Name+"!", Entry{Kind: Nested, Ref: p.tree, Size: int64(p.span)})
		}
	}
	return root.grow()
}
