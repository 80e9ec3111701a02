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

// A pendingJar is a jar that is being added to the cache.
type pendingJar struct {
	*io.SectionReader
	data   []byte // data is the whole jar if it is buffered, or else nil.
	digest Digest

	// open sets these fields.
	entries  []pendingEntry  // entries are in the order of the jar's directory.
	files    []*pendingEntry // files are in the order of their offsets.
	inflated int64
}

func readPendingJar(r *io.SectionReader) (j *pendingJar, err error) {
	j = &pendingJar{SectionReader: r}
	if r.Size() <= maxBuffered {
		if j.data, err = j.slice(0, r.Size()); err != nil {
			return nil, err
		}
		j.SectionReader = inMemory(j.data)
	}
	j.digest, err = DigestOf(whole(j.SectionReader))
	return j, err
}

func (j *pendingJar) slice(offset, size int64) ([]byte, error) {
	if j.data != nil {
		return j.data[offset : offset+size], nil
	}
	b := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(j, offset, size), b)
	return b, err
}

// open reads the jar's directory, unless it has done so before. It refuses a jar with more than maxEntries
// entries, unless that is 0.
func (j *pendingJar) open(maxEntries int64) error {
	if j.entries != nil {
		return nil
	}
	file, err := jar.OpenAtMost(j, j.Size(), int(cmp.Or(min(maxEntries, jar.MaxEntries), jar.MaxEntries)))
	if err != nil {
		return err
	}
	entries := make([]pendingEntry, len(file.Entries))
	files := make([]*pendingEntry, 0, len(entries))
	var inflated int64
	for i, e := range file.Entries {
		p := &entries[i]
		if p.Entry = e; e.IsDir() {
			continue
		}
		if p.raw, err = e.Raw(); err != nil {
			return err
		}
		_, p.offset, _ = p.raw.Outer()
		files, inflated = append(files, p), inflated+e.Size
	}
	slices.SortStableFunc(files, func(a, b *pendingEntry) int { return cmp.Compare(a.offset, b.offset) })
	j.entries, j.files, j.inflated = entries, files, inflated
	return nil
}

// buildTree builds the tree of a jar whose entries are stored.
func (j *pendingJar) buildTree() (*Tree, error) {
	var root treeBuilder
	implied := 0
	// The loop runs backwards because the JVM takes the last of several entries with one name.
	for _, p := range slices.Backward(j.entries) {
		e := Entry{Kind: File, Ref: p.blob, Size: p.Size, Modified: max(p.Modified.Unix(), 0)}
		if p.IsDir() {
			e.Kind, e.Size = Folder, 0
		} else if p.isClass {
			e.Kind = Class
		}
		if implied += root.insert(strings.TrimSuffix(p.Name, "/"), e); implied > maxImplied+len(j.entries) {
			return nil, fmt.Errorf("%w: its names imply over %d more folders than it has entries", jar.ErrLimit, maxImplied)
		}
	}
	for _, p := range j.files {
		if p.tree != 0 && root.at(p.Name).Ref == p.blob { // A duplicate entry may have taken this jar's name.
			root.insert(p.Name+"!", Entry{Kind: Nested, Ref: p.tree, Size: int64(p.span)})
		}
	}
	return root.build()
}
