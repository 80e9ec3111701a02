package cache

import (
	"crypto/sha256"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"classfs/jar"
)

// A pendingEntry is a jar entry that is being added to the cache.
type pendingEntry struct {
	*jar.Entry
	raw    *io.SectionReader
	offset int64 // offset is where raw starts in the jar.

	// Examining the entry sets these fields.
	data   []byte // data holds the raw bytes of an inline entry.
	digest Digest
	class  *jar.Class
	nested *pendingJar

	// Storing the entry sets these fields.
	blob    ID
	isClass bool
	rawBlob ID  // rawBlob stores exactly the bytes of raw. It is 0 if no blob does.
	height  int // height is that of rawBlob.
	tree    ID  // tree and span are set for a nested jar.
	span    int
}

func (p *pendingEntry) inline() bool {
	return p.Size <= maxInline && p.RawSize <= maxInline && !hasJarExtension(p.Name)
}

func hasJarExtension(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".jar", ".war", ".ear", ".zip":
		return true
	}
	return false
}

// release frees what a stored entry no longer needs.
func (p *pendingEntry) release() { p.data, p.class, p.nested = nil, nil, nil }

// content returns the content of an entry that is uncompressed, or small enough to inflate in memory.
func (p *pendingEntry) content() (*io.SectionReader, error) {
	if !p.Deflated {
		return p.raw, nil
	}
	b, err := p.ReadAll(maxBuffered)
	return inMemory(b), err
}

func (p *pendingEntry) inflateTo(w io.Writer) error {
	r, err := p.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}

var inflateBuffers = sync.Pool{New: func() any { return new([]byte) }}

// examine inflates, hashes and parses an inline entry of j, unless it has done so before.
func (p *pendingEntry) examine(j *pendingJar) (err error) {
	if p.digest != (Digest{}) {
		return nil
	}
	if p.data, err = j.slice(p.offset, p.RawSize); err != nil {
		return err
	}
	content := p.data
	if p.Deflated {
		buf := inflateBuffers.Get().(*[]byte)
		defer inflateBuffers.Put(buf)
		*buf = slices.Grow((*buf)[:0], int(p.Size))
		content = (*buf)[:p.Size]
		if err := jar.Inflate(content, p.data); err != nil {
			return err
		}
	}
	p.digest = sha256.Sum256(content)
	if strings.HasSuffix(p.Name, ".class") {
		// A class that fails the checks is served as a plain entry.
		if class, err := jar.ParseClass(content); err == nil && isROMName(class.Name) {
			p.class = &class
		}
	}
	return nil
}
