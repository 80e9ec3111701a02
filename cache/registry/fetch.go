package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"classfs/cache"
)

// A fetcher gets content from the nearest place that has it.
type fetcher struct {
	*Remote
	view    *cache.ReadView
	local   []string // local lists jars on this machine that may save a download.
	inPacks map[blob]packLocation
}

func has(s *cache.ReadView, b blob) bool {
	held, err := s.ContentOf(b.digest)
	return err == nil && held.Size == b.size
}

// read lets use read b from the cache, or else from the registry.
func (f fetcher) read(ctx context.Context, b blob, use func(io.Reader) error) error {
	if !has(f.view, b) {
		if at, ok := f.inPacks[b]; ok {
			return at.read(b.size, use)
		}
		return f.fetch(ctx, b.descriptor(jarType), use)
	}
	held, _ := f.view.ContentOf(b.digest)
	r, err := f.view.Open(held.Blob)
	if err != nil {
		return err
	}
	return use(r)
}

// fetchFile starts tasks in group that write a jar to path, each part at its own offset.
func (f fetcher) fetchFile(ctx context.Context, group *errgroup.Group, jar file, path string) {
	part := func(b blob, places ...[2]int64) {
		group.Go(func() error {
			return writeTo(path, func(out *os.File) error {
				return f.read(ctx, b, func(r io.Reader) error { return scatter(out, r, places) })
			})
		})
	}
	if has(f.view, jar.blob) {
		part(jar.blob, [2]int64{0, jar.size})
		return
	}
	for _, local := range f.local {
		if cache.FileIs(local, jar.size, jar.digest) {
			group.Go(func() error { return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(local, path)) })
			return
		}
	}
	part(jar.shell, jar.gaps()...)
	for _, n := range jar.nested {
		part(n.blob, [2]int64{n.offset, n.size})
	}
}

// scatter copies consecutive ranges of r to places in out, each given as an offset and a size.
func scatter(out io.WriterAt, r io.Reader, places [][2]int64) error {
	for _, place := range places {
		if _, err := io.CopyN(io.NewOffsetWriter(out, place[0]), r, place[1]); err != nil {
			return err
		}
	}
	return nil
}

func writeTo(path string, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(out), out.Close())
}

func (f fetcher) fetchImage(ctx context.Context, image gzipped, path string) error {
	return writeTo(path, func(out *os.File) error { return f.unpack(ctx, image, out) })
}

var errNotAsStated = errors.New("it does not unpack to the content that the bundle states")

// unpack writes no more than the stated size, whatever the blob would inflate to.
func (f fetcher) unpack(ctx context.Context, p gzipped, w io.Writer) error {
	checked := func(r io.Reader) error {
		hash := sha256.New()
		n, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, p.content.size+1))
		if err == nil && (blob{cache.Digest(hash.Sum(nil)), n}) != p.content {
			return errNotAsStated
		}
		return err
	}
	if has(f.view, p.content) {
		return f.read(ctx, p.content, checked)
	}
	return f.fetch(ctx, p.gzip.descriptor(imageType), func(r io.Reader) error {
		inflated, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		return checked(inflated)
	})
}
