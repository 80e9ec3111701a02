package cache

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// putVariant stores a file of base's size, which costs only the chunks in which the two differ.
func (t *tx) putVariant(base Content, path string) (Content, error) {
	f, _, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return Content{}, WithPath(path, err)
	}
	defer f.Close()
	digest, err := DigestOf(io.NewSectionReader(f, 0, base.Size))
	if err != nil {
		return Content{}, err
	}
	if held, err := t.ContentOf(digest); !errors.Is(err, ErrNotFound) {
		return held, err
	}
	b, err := t.blob(base.Blob)
	if err != nil {
		return Content{}, err
	}
	a, stored := blobBuilder{t: t, childHeight: b.height}, t.contentOf(b)
	ours, theirs := make([]byte, chunkSize), make([]byte, chunkSize)
	for a.size < base.Size {
		n := min(chunkSize, base.Size-a.size)
		_, errOurs := f.ReadAt(ours[:n], a.size)
		_, errTheirs := stored.ReadAt(theirs[:n], a.size)
		if err := errors.Join(errOurs, errTheirs); err != nil {
			return Content{}, err
		}
		if bytes.Equal(ours[:n], theirs[:n]) {
			a.addExtent(base.Blob, a.size, n)
		} else if err := a.copyUpTo(f, a.size+n); err != nil {
			return Content{}, err
		}
	}
	return a.finish(digest), nil
}
