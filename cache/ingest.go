package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"classfs/jar"
)

// Limits on what one add takes apart, far above real applications.
const (
	maxDepth    = 32       // jars within jars
	maxInflated = 32 << 30 // bytes, at all depths together
	// A jar may add so many times its size to the cache, and freeGrowth more.
	maxGrowthFactor = 16
	freeGrowth      = 64 << 20
	// entryMemory is what an entry takes until its transaction ends, with the collector's slack.
	entryMemory = 2 << 10
)

var errTooDeep = fmt.Errorf("%w: jars nested more than %d deep", jar.ErrLimit, maxDepth)

// An ingest takes jars apart into a transaction.
type ingest struct {
	*tx
	inflated int64
	// entries counts those taken apart, of which there may be at most maxEntries, unless that is 0.
	entries, maxEntries int64
	// maxGrowth is the most that the file may have grown by at the end of the jar in hand.
	maxGrowth  int64
	newClasses int
	// advance, if set, hears how many more bytes of the outermost jar are done.
	advance func(int64)
}

// A storedJar is a jar's bytes and the list of its entries.
type storedJar struct {
	Content
	tree ID
	span int // of the tree; 0 if the cache had the jar already
}

// putJar stores the jar that r holds. Its blob is made of its entries' blobs and
// the headers between them, so that it costs only what no other jar has.
func (in *ingest) putJar(r *io.SectionReader, depth int) (storedJar, error) {
	j, err := readParcel(r)
	if err != nil {
		return storedJar{}, err
	}
	in.maxGrowth = in.w.End() - in.Size() + freeGrowth + maxGrowthFactor*r.Size()
	return in.putParcel(j, depth)
}

func (in *ingest) putParcel(j *parcel, depth int) (storedJar, error) {
	if depth > maxDepth {
		return storedJar{}, errTooDeep
	}
	if tree, err := in.find(treeByDigest + j.digest.key()); err == nil {
		in.report(depth, j.Size())
		id, err := in.find(byDigest + j.digest.key())
		return storedJar{Content: Content{id, j.Size(), j.digest}, tree: tree}, err
	}
	if err := j.open(in.maxEntries); err != nil {
		return storedJar{}, err
	}
	if in.inflated += j.inflated; in.inflated > maxInflated {
		return storedJar{}, fmt.Errorf("%w: more than %d GiB when inflated", jar.ErrLimit, maxInflated>>30)
	}
	if in.entries += int64(len(j.pieces)); in.maxEntries > 0 && in.entries > in.maxEntries {
		return storedJar{}, fmt.Errorf("%w: more than %d new entries, for which there is no memory", jar.ErrLimit, in.maxEntries)
	}
	bytesOfJar, err := in.putPieces(j, depth)
	if err != nil {
		return storedJar{}, err
	}
	tree, err := j.list()
	if err != nil {
		return storedJar{}, err
	}
	stored := storedJar{bytesOfJar.finish(j.digest), in.newID(), tree.span}
	treeLayout.store(in.tx, stored.tree, tree)
	in.pending[treeByDigest+j.digest.key()] = stored.tree.value()
	return stored, nil
}

func (in *ingest) report(depth int, n int64) {
	if depth == 0 && in.advance != nil {
		in.advance(n)
	}
}

// putPieces stores the files of a jar and assembles the jar from them.
func (in *ingest) putPieces(j *parcel, depth int) (*assembly, error) {
	a := &assembly{t: in.tx}
	for p, err := range in.examined(j, depth) {
		if err == nil {
			err = in.putPiece(p, depth)
		}
		if err != nil && depth < 2 { // deeper names would make the line endless
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
		if err != nil {
			return nil, err
		}
		if in.w.End()-in.Size() > in.maxGrowth {
			return nil, fmt.Errorf("%w: it would take more than %d times its size", jar.ErrLimit, maxGrowthFactor)
		}
		before := a.size
		if p.rawBlob != 0 && p.offset >= a.size { // entries may overlap
			if err := a.copyUpTo(j, p.offset); err != nil {
				return nil, err
			}
			a.refer(p.rawBlob, 0, p.RawSize)
			// Counting on the way down misses what lies within a jar stored before.
			if a.below = max(a.below, p.height); a.below >= maxHeight {
				return nil, errTooDeep
			}
		}
		in.report(depth, a.size-before)
	}
	in.report(depth, j.Size()-a.size)
	return a, a.copyUpTo(j, j.Size())
}

func (in *ingest) putPiece(p *piece, depth int) error {
	defer p.forget()
	if p.inline() {
		return in.putInline(p)
	}
	err := in.withContent(p, func(content *io.SectionReader) error { return in.putLarge(p, content, depth) })
	if err != nil {
		return err
	}
	if p.rawBlob = p.blob; p.Deflated {
		// Stored both ways, since a deflate stream can only be read from its start.
		raw, err := in.putContent(p.raw)
		if err != nil {
			return err
		}
		p.rawBlob = raw.Blob
	}
	b, err := in.blob(p.rawBlob)
	if err == nil {
		p.height = b.height
	}
	return err
}

// withContent lets use read a piece, inflated, at any offset.
func (in *ingest) withContent(p *piece, use func(*io.SectionReader) error) error {
	if p.nested != nil {
		return use(p.nested.SectionReader)
	}
	if !p.Deflated || p.Size <= maxBuffered {
		content, err := p.content()
		if err != nil {
			return err
		}
		return use(content)
	}
	// What has no room in the cache is refused before it can fill the disk.
	_, release, err := in.meter.c.reserve(p.Size, 0)
	if err != nil {
		in.w.Fail(err)
		return err
	}
	release()
	return in.queueed(p.inflateTo, use)
}

func entryKey(name string, digest Digest) string { return byEntry + name + "\x00" + digest.key() }

// putInline stores an examined entry as its jar compressed it.
func (in *ingest) putInline(p *piece) error {
	key := entryKey(p.Name, p.digest)
	if p.class != nil {
		key, p.isClass = classKey(p.class.Name, p.digest), true
	}
	id, err := in.find(key)
	if err == nil {
		old, err := in.blob(id)
		// Another compressor's bytes for the same content stay in the jar.
		if p.blob = id; err == nil && bytes.Equal(old.data, p.data) {
			p.rawBlob = id
		}
		return err
	}
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	id = in.newID()
	p.blob, p.rawBlob = id, id
	blobLayout.store(in.tx, id, &blob{size: p.Size, deflated: p.Deflated, data: p.data, digest: p.digest, class: p.class})
	if p.class != nil {
		in.indexClass(p.class.Name, Content{id, p.Size, p.digest})
		in.newClasses++
	} else {
		in.pending[key] = id.value()
	}
	return in.w.Err()
}

// putLarge stores an entry in chunks or, if it is a jar, taken apart.
func (in *ingest) putLarge(p *piece, content *io.SectionReader, depth int) error {
	if namesJar(p.Name) {
		err := in.putNested(p, content, depth)
		var disk *fs.PathError
		if err == nil || errors.Is(err, jar.ErrLimit) || errors.Is(err, ErrDamaged) || errors.As(err, &disk) {
			return err
		}
		// A broken jar inside a good one is just a file.
	}
	put := in.putContent
	if p.Deflated { // or a small jar could fill the cache with what it inflates to
		put = in.putDeflated
	}
	stored, err := put(content)
	p.blob = stored.Blob
	return err
}

func (in *ingest) putNested(p *piece, content *io.SectionReader, depth int) (err error) {
	if p.nested == nil {
		if p.nested, err = readParcel(content); err != nil {
			return err
		}
	}
	stored, err := in.putParcel(p.nested, depth+1)
	if err != nil {
		return err
	}
	if stored.span == 0 {
		tree, err := in.Tree(stored.tree)
		if err != nil {
			return err
		}
		stored.span = tree.span
	}
	p.blob, p.tree, p.span = stored.Blob, stored.tree, stored.span
	return nil
}
