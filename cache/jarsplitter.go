package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"classfs/jar"
)

// These limits on one Add are far above what real applications need.
const (
	maxDepth    = 32       // It counts jars within jars.
	maxInflated = 32 << 30 // It counts the bytes at all depths together.
	// A jar may grow the cache by maxGrowthFactor times its size, plus freeGrowth.
	maxGrowthFactor = 16
	freeGrowth      = 64 << 20
	// entryMemory is the memory that an entry takes until its transaction ends, including GC overhead.
	entryMemory = 2 << 10
)

var errTooDeep = fmt.Errorf("%w: jars nested more than %d deep", jar.ErrLimit, maxDepth)

// A jarSplitter splits jars into their entries and stores those in a transaction.
type jarSplitter struct {
	*tx
	inflated int64
	// entries counts the entries so far. maxEntries limits it, unless that is 0.
	entries, maxEntries int64
	// maxGrowth is the most that the file may have grown by the end of the current jar.
	maxGrowth  int64
	newClasses int
	// advance, if set, is called with each further number of bytes of the outermost jar that are stored.
	advance func(int64)
}

// A storedJar is a jar's bytes and the list of its entries.
type storedJar struct {
	Content
	tree ID
	span int // span is the tree's span, or 0 if the cache had the jar already.
}

// putJar stores the jar that r holds. Its blob is made of its entries' blobs and
// the headers between them, so that it costs only what no other jar has.
func (in *jarSplitter) putJar(r *io.SectionReader, depth int) (storedJar, error) {
	j, err := readPendingJar(r)
	if err != nil {
		return storedJar{}, err
	}
	in.maxGrowth = in.w.End() - in.Size() + freeGrowth + maxGrowthFactor*r.Size()
	return in.putPendingJar(j, depth)
}

func (in *jarSplitter) putPendingJar(j *pendingJar, depth int) (storedJar, error) {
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
	if in.entries += int64(len(j.entries)); in.maxEntries > 0 && in.entries > in.maxEntries {
		return storedJar{}, fmt.Errorf("%w: more than %d new entries, for which there is no memory", jar.ErrLimit, in.maxEntries)
	}
	builder, err := in.putEntries(j, depth)
	if err != nil {
		return storedJar{}, err
	}
	tree, err := j.buildTree()
	if err != nil {
		return storedJar{}, err
	}
	stored := storedJar{builder.finish(j.digest), in.newID(), tree.span}
	treeLayout.store(in.tx, stored.tree, tree)
	in.pending[treeByDigest+j.digest.key()] = stored.tree.value()
	return stored, nil
}

func (in *jarSplitter) report(depth int, n int64) {
	if depth == 0 && in.advance != nil {
		in.advance(n)
	}
}

// putEntries stores the files of a jar and builds the jar's blob from them.
func (in *jarSplitter) putEntries(j *pendingJar, depth int) (*blobBuilder, error) {
	a := &blobBuilder{t: in.tx}
	for p, err := range in.examined(j, depth) {
		if err == nil {
			err = in.putEntry(p, depth)
		}
		if err != nil && depth < 2 { // Deeper names would make the message too long.
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
		if err != nil {
			return nil, err
		}
		if in.w.End()-in.Size() > in.maxGrowth {
			return nil, fmt.Errorf("%w: it would take more than %d times its size", jar.ErrLimit, maxGrowthFactor)
		}
		before := a.size
		if p.rawBlob != 0 && p.offset >= a.size { // Entries may overlap.
			if err := a.copyUpTo(j, p.offset); err != nil {
				return nil, err
			}
			a.addExtent(p.rawBlob, 0, p.RawSize)
			// The depth parameter misses the nesting inside a jar that was stored earlier.
			if a.childHeight = max(a.childHeight, p.height); a.childHeight >= maxHeight {
				return nil, errTooDeep
			}
		}
		in.report(depth, a.size-before)
	}
	in.report(depth, j.Size()-a.size)
	return a, a.copyUpTo(j, j.Size())
}

func (in *jarSplitter) putEntry(p *pendingEntry, depth int) error {
	defer p.release()
	if p.inline() {
		return in.putInline(p)
	}
	err := in.withContent(p, func(content *io.SectionReader) error { return in.putLarge(p, content, depth) })
	if err != nil {
		return err
	}
	if p.rawBlob = p.blob; p.Deflated {
		// The entry is stored both inflated and raw, since a deflate stream can only be read from its start.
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

// withContent lets use read an entry's inflated content at any offset.
func (in *jarSplitter) withContent(p *pendingEntry, use func(*io.SectionReader) error) error {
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
	// An entry that cannot fit in the cache is refused before its scratch file fills the disk.
	_, release, err := in.quota.c.reserve(p.Size, 0)
	if err != nil {
		in.w.Fail(err)
		return err
	}
	release()
	return in.viaScratchFile(p.inflateTo, use)
}

func entryKey(name string, digest Digest) string { return byEntry + name + "\x00" + digest.key() }

// putInline stores an examined entry as its jar compressed it.
func (in *jarSplitter) putInline(p *pendingEntry) error {
	key := entryKey(p.Name, p.digest)
	if p.class != nil {
		key, p.isClass = classKey(p.class.Name, p.digest), true
	}
	id, err := in.find(key)
	if err == nil {
		old, err := in.blob(id)
		// If another compressor made other bytes of the same content, the jar keeps its own.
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

// putLarge stores an entry in chunks or, if it is a jar, split into its entries.
func (in *jarSplitter) putLarge(p *pendingEntry, content *io.SectionReader, depth int) error {
	if hasJarExtension(p.Name) {
		err := in.putNested(p, content, depth)
		var ioErr *fs.PathError
		if err == nil || errors.Is(err, jar.ErrLimit) || errors.Is(err, ErrDamaged) || errors.As(err, &ioErr) {
			return err
		}
		// A broken jar inside a good one is just a file.
	}
	put := in.putContent
	if p.Deflated { // Otherwise a small jar could fill the cache with its inflated content.
		put = in.putDeflated
	}
	stored, err := put(content)
	p.blob = stored.Blob
	return err
}

func (in *jarSplitter) putNested(p *pendingEntry, content *io.SectionReader, depth int) (err error) {
	if p.nested == nil {
		if p.nested, err = readPendingJar(content); err != nil {
			return err
		}
	}
	stored, err := in.putPendingJar(p.nested, depth+1)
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
