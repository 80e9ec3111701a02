package sidecar

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"classfs/cache"
)

// CopyOfBytes returns the copy of content that the cache does not store.
func CopyOfBytes(path string, content []byte) Copy {
	return Copy{Path: path, Size: int64(len(content)), Digest: sha256.Sum256(content), Write: func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// CopyOfFile returns the copy of a scratch file, which must stay as it is.
func CopyOfFile(path string) (Copy, error) {
	c := Copy{Write: func(w io.Writer) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, f)
		return errors.Join(err, f.Close())
	}}
	f, err := fingerprintOf(io.Discard, c.Write)
	c.Size, c.Digest = cache.Inspect(path).Stamp.Size, f.digest
	return c, err
}

// TempName makes an empty file in a folder of the sidecar. A collection removes one that is left behind.
func (d Dir) TempName(folder string) (string, error) {
	f, err := d.createTemp(d.Path(folder))
	if err != nil {
		return "", err
	}
	return f.Name(), f.Close()
}

// NameByDigest names a copy by a stem and its digest. The cache does not store such a
// file, so only its name can say what it must hold.
func NameByDigest(stem string, c Copy) Copy {
	c.Path = stem + "." + c.Digest.String()
	return c
}

// FindByStem returns a file that [NameByDigest] named with this stem, if one is there and whole.
func (d Dir) FindByStem(dc *DigestCache, stem string) (Copy, bool) {
	folder, prefix := path.Split(stem + ".")
	entries, _ := os.ReadDir(d.Path(folder))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if c, ok := d.asNamed(folder + entry.Name()); ok && len(d.Missing(dc, []Copy{c})) == 0 {
			return c, true
		}
	}
	return Copy{}, false
}

// asNamed returns the copy that a file which [NameByDigest] named claims to be.
func (d Dir) asNamed(name string) (Copy, bool) {
	digest, err := hex.DecodeString(strings.TrimPrefix(path.Ext(name), "."))
	info, statErr := os.Lstat(d.Path(name))
	if err != nil || statErr != nil || len(digest) != sha256.Size {
		return Copy{}, false
	}
	return Copy{Path: name, Size: info.Size(), Digest: cache.Digest(digest)}, true
}
