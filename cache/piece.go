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

// A piece is a jar entry on its way into the cache.
type piece struct {
	*jar.Entry
	raw    *io.SectionReader
	offset int64 // of raw in the jar

	// What examining it finds out.
	data   []byte // raw, of an inline entry
	digest Digest
	class  *jar.Class
	nested *parcel

	// Where it went.
	blob    ID
	isClass bool
	rawBlob ID  // stores the very bytes of raw; 0 if none does
	height  int // of rawBlob
	tree    ID  // of a nested jar
	span    int
}

func (p *piece) inline() bool {
	return p.Size <= maxInline && p.RawSize <= maxInline && !namesJar(p.Name)
}

func namesJar(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".jar", ".war", ".ear", ".zip":
		return true
	}
	return false
}

// forget frees what a stored piece no longer needs.
func (p *piece) forget() { p.data, p.class, p.nested = nil, nil, nil }

// content returns a piece that is stored, or small enough to inflate in memory.
func (p *piece) content() (*io.SectionReader, error) {
	if !p.Deflated {
		return p.raw, nil
	}
	b, err := p.ReadAll(maxBuffered)
	return inMemory(b), err
}

func (p *piece) inflateTo(w io.Writer) error {
	r, err := p.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}

var inflateBuffers = sync.Pool{New: func() any { return new([]byte) }}

// examine inflates, hashes and parses an inline piece of j, unless it has done so before.
func (p *piece) examine(j *parcel) (err error) {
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
		// One that fails the checks is served as a plain entry.
		if class, err := jar.ParseClass(content); err == nil && isROMName(class.Name) {
			p.class = &class
		}
	}
	return nil
}
