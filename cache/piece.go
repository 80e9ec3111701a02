package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"classfs/jar"
)

// A piece is a jar entry on its way into the cache.
type piece struct {
	*jar.Entry
	raw    *io.SectionReader
	offset int64 // of raw in the jar

	// What examine finds out about an inline entry.
	data   []byte
	digest Digest
	class  *jar.Class

	// Where it went.
	blob    ID
	rawBlob ID // stores the very bytes of raw; 0 if none does
	tree    ID // of a nested jar
	span    int
}

func (p *piece) inline() bool {
	return p.Size <= maxInline && p.RawSize <= maxInline && !namesJar(p.Name)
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

// nextBatch returns as many leading pieces as are worth holding in memory at once.
func nextBatch(pieces []*piece) []*piece {
	var size int64
	for i, p := range pieces {
		if size += p.RawSize; size > maxInline {
			return pieces[:i+1]
		}
	}
	return pieces
}

// examine inflates, hashes and parses the inline pieces of a batch on all CPUs.
func examine(batch []*piece) error {
	var group errgroup.Group
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(batch)) {
		group.Go(func() error {
			var buf []byte
			for i := int(next.Add(1)) - 1; i < len(batch); i = int(next.Add(1)) - 1 {
				if p := batch[i]; p.inline() {
					buf = slices.Grow(buf[:0], int(p.Size))[:p.Size]
					if err := p.examine(buf); err != nil {
						return fmt.Errorf("%s: %w", p.Name, err)
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (p *piece) examine(content []byte) error {
	p.data = make([]byte, p.RawSize)
	if _, err := io.ReadFull(whole(p.raw), p.data); err != nil {
		return err
	}
	if !p.Deflated {
		content = p.data
	} else if err := jar.Inflate(content, p.data); err != nil {
		return err
	}
	p.digest = sha256.Sum256(content)
	if strings.HasSuffix(p.Name, ".class") {
		// One that fails the checks is served as a plain entry.
		if class, err := jar.ParseClass(content); err == nil && len(class.Name) <= jar.MaxNameLength && isTreePath(class.Name) {
			p.class = &class
		}
	}
	return nil
}
