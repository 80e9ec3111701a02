package cache

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"classfs/jar"
)

// Limits on what one add takes apart, far above real applications.
const (
	maxDepth    = 32       // jars within jars
	maxInflated = 32 << 30 // bytes, at all depths together
)

// maxBuffered is the largest jar that is read in one call rather than entry by entry.
const maxBuffered = 8 << 20

// An ingest takes jars apart into a transaction.
type ingest struct {
	*tx
	inflated   int64
	newClasses int
	// advance, if set, hears how many more bytes of the outermost jar are done.
	advance func(int64)
}

// A storedJar is a jar's bytes and the list of its entries.
type storedJar struct {
	Content
	tree ID
}

// putJar stores the jar that r holds. Its blob is made of its entries' blobs and
// the headers between them, so that it costs only what no other jar has.
func (in *ingest) putJar(r *io.SectionReader, depth int) (storedJar, error) {
	if depth > maxDepth {
		return storedJar{}, fmt.Errorf("%w: jars nested more than %d deep", jar.ErrLimit, maxDepth)
	}
	if r.Size() <= maxBuffered {
		buf := make([]byte, r.Size())
		if _, err := io.ReadFull(whole(r), buf); err != nil {
			return storedJar{}, err
		}
		r = io.NewSectionReader(bytes.NewReader(buf), 0, r.Size())
	}
	digest, err := DigestOf(whole(r))
	if err != nil {
		return storedJar{}, err
	}
	if tree, err := in.find(treeByDigest + digest.key()); err == nil {
		in.report(depth, r.Size())
		id, err := in.find(byDigest + digest.key())
		return storedJar{Content{id, r.Size(), digest}, tree}, err
	}

	file, err := jar.Open(r, r.Size())
	if err != nil {
		return storedJar{}, err
	}
	pieces, err := in.piecesOf(file)
	if err != nil {
		return storedJar{}, err
	}
	bytesOfJar, err := in.putPieces(r, pieces, depth)
	if err != nil {
		return storedJar{}, err
	}
	tree, err := listPieces(pieces)
	if err != nil {
		return storedJar{}, err
	}
	stored := storedJar{bytesOfJar.finish(digest), in.newID()}
	treeLayout.store(in.tx, stored.tree, tree)
	in.pending[treeByDigest+digest.key()] = stored.tree.value()
	return stored, nil
}

func (in *ingest) report(depth int, n int64) {
	if depth == 0 && in.advance != nil {
		in.advance(n)
	}
}

// piecesOf returns the entries in the order of the jar's directory.
func (in *ingest) piecesOf(file *jar.File) ([]piece, error) {
	pieces := make([]piece, len(file.Entries))
	for i, e := range file.Entries {
		if in.inflated += e.Size; in.inflated > maxInflated {
			return nil, fmt.Errorf("%w: more than %d GiB when inflated", jar.ErrLimit, maxInflated>>30)
		}
		pieces[i].Entry = e
		if e.IsDir() {
			continue
		}
		var err error
		if pieces[i].raw, err = e.Raw(); err != nil {
			return nil, err
		}
		_, pieces[i].offset, _ = pieces[i].raw.Outer()
	}
	return pieces, nil
}

// putPieces stores the files of the jar in r and assembles the jar from them.
func (in *ingest) putPieces(r *io.SectionReader, pieces []piece, depth int) (*assembly, error) {
	var files []*piece
	for i := range pieces {
		if !pieces[i].IsDir() {
			files = append(files, &pieces[i])
		}
	}
	slices.SortStableFunc(files, func(a, b *piece) int { return cmp.Compare(a.offset, b.offset) })

	a := &assembly{t: in.tx}
	buf := make([]byte, 32<<10)
	copyUpTo := func(end int64) error {
		_, err := io.CopyBuffer(a, io.NewSectionReader(r, a.size, end-a.size), buf)
		if err == nil && a.size != end {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	for len(files) > 0 {
		batch := nextBatch(files)
		if err := examine(batch); err != nil {
			return nil, err
		}
		for _, p := range batch {
			before := a.size
			if err := in.putPiece(p, depth); err != nil {
				return nil, err
			}
			if p.rawBlob != 0 && p.offset >= a.size { // entries may overlap
				if err := copyUpTo(p.offset); err != nil {
					return nil, err
				}
				a.refer(p.rawBlob, 0, p.RawSize)
			}
			in.report(depth, a.size-before)
		}
		files = files[len(batch):]
	}
	in.report(depth, r.Size()-a.size)
	return a, copyUpTo(r.Size())
}

func (in *ingest) putPiece(p *piece, depth int) error {
	if p.inline() {
		return in.putInline(p)
	}
	put := func(content *io.SectionReader) error { return in.putLarge(p, content, depth) }
	var err error
	if p.Deflated {
		// Stored inflated too, since a deflate stream can only be read from its start.
		err = in.spooled(p.inflateTo, put)
		if err == nil {
			var raw Content
			raw, err = in.putContent(p.raw)
			p.rawBlob = raw.Blob
		}
	} else {
		err = put(p.raw)
		p.rawBlob = p.blob
	}
	if err != nil && depth < 2 { // deeper names would make the line endless
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	return err
}

func entryKey(name string, digest Digest) string { return byEntry + name + "\x00" + digest.key() }

// putInline stores an examined entry as its jar compressed it.
func (in *ingest) putInline(p *piece) error {
	data := p.data
	p.data = nil
	key := entryKey(p.Name, p.digest)
	if p.class != nil {
		key = classKey(p.class.Name, p.digest)
	}
	id, err := in.find(key)
	if err == nil {
		old, err := in.blob(id)
		// Another compressor's bytes for the same content stay in the jar.
		if p.blob = id; err == nil && bytes.Equal(old.data, data) {
			p.rawBlob = id
		}
		return err
	}
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	id = in.newID()
	p.blob, p.rawBlob = id, id
	blobLayout.store(in.tx, id, &blob{size: p.Size, deflated: p.Deflated, data: data, digest: p.digest, class: p.class})
	if p.class != nil {
		in.indexClass(p.class.Name, Content{id, p.Size, p.digest})
		in.newClasses++
	} else {
		in.pending[key] = id.value()
	}
	return nil
}

// putLarge stores an entry in chunks or, if it is a jar, taken apart.
func (in *ingest) putLarge(p *piece, content *io.SectionReader, depth int) error {
	if namesJar(p.Name) {
		nested, err := in.putJar(content, depth+1)
		if err == nil {
			p.blob, p.tree = nested.Blob, nested.tree
			tree, err := in.Tree(nested.tree)
			if err == nil {
				p.span = tree.span
			}
			return err
		}
		if errors.Is(err, jar.ErrLimit) || errors.Is(err, ErrDamaged) {
			return err
		}
		// A broken jar inside a good one is just a file.
	}
	stored, err := in.putContent(content)
	p.blob = stored.Blob
	return err
}

func namesJar(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".jar", ".war", ".ear", ".zip":
		return true
	}
	return false
}

// listPieces builds a jar's tree.
func listPieces(pieces []piece) (*Tree, error) {
	var root sapling
	// Backwards, because among entries of one name the JVM takes the last.
	for _, p := range slices.Backward(pieces) {
		e := Entry{Kind: File, Ref: p.blob, Size: p.Size, Modified: max(p.Modified.Unix(), 0)}
		if p.IsDir() {
			e.Kind, e.Size = Folder, 0
		} else if p.class != nil {
			e.Kind = Class
		}
		root.insert(strings.TrimSuffix(p.Name, "/"), e)
	}
	for _, p := range slices.Backward(pieces) {
		if p.tree != 0 {
			root.insert(p.Name+"!", Entry{Kind: Nested, Ref: p.tree, Size: int64(p.span)})
		}
	}
	return root.grow()
}
