package cache

import (
	"context"
	"crypto/sha256"
	"io"
	"strings"
	"testing"

	"classfs/cache/internal/store"
	"classfs/jar"
)

// Intercept puts wrap between every writer and its file until the test ends.
func Intercept(t testing.TB, wrap func(store.Device) store.Device) {
	plain := wrapDevice
	wrapDevice = wrap
	t.Cleanup(func() { wrapDevice = plain })
}

// ReadViewOf reads a cache that need not be a file.
func ReadViewOf(r io.ReaderAt) (*ReadView, error) {
	head, err := store.Head(r)
	return newReadView(r, head), err
}

// KeepSet returns what a compaction would choose from.
func (s *ReadView) KeepSet() (*KeepSet, error) { return newKeepSet(s.file, s.head) }

// Fill stores a ROM class for each name, whose content is the name, without the cost of jars.
func (c *Cache) Fill(ctx context.Context, names []string) error {
	return c.update(ctx, func(t *tx) error {
		for _, name := range names {
			content := Content{t.newID(), int64(len(name)), sha256.Sum256([]byte(name))}
			blobLayout.store(t, content.Blob, &blob{size: content.Size, data: []byte(name), digest: content.Digest, class: &jar.Class{Name: name}})
			t.indexClass(name, content)
		}
		return nil
	})
}

// Relocate makes the cache say that its sources are in another folder.
func (c *Cache) Relocate(ctx context.Context, from, to string) error {
	return c.update(ctx, func(t *tx) error {
		all, err := t.Classpaths().All()
		for _, p := range all {
			v, err := t.Versions().ByID(p.Version)
			if err != nil {
				return err
			}
			for i, path := range p.Paths {
				p.Paths[i] = strings.Replace(path, from, to, 1)
			}
			for i, source := range v.Sources {
				v.Sources[i].Path = strings.Replace(source.Path, from, to, 1)
			}
			t.putCurrent(p, v)
		}
		return err
	})
}
