package jar

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
)

// Signed reports whether the jar holds a signature file, valid or not.
func (f *File) Signed() bool {
	return slices.ContainsFunc(f.Entries, func(e *Entry) bool { return IsSignature(e.Name) })
}

// IsSignature reports whether the JDK takes an entry of this name for a signature file.
func IsSignature(name string) bool {
	const dir, suffix = "META-INF/", ".SF"
	return len(name) >= len(dir+suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix) &&
		strings.EqualFold(name[:len(dir)], dir) && !strings.Contains(name[len(dir):], "/")
}

// CheckDigests fails if an entry differs from its digest in the manifest, as one altered after signing
// does. It does not check the signature over those digests, so it proves nothing about the signer.
func (f *File) CheckDigests() error {
	text, err := f.manifestText()
	if err != nil {
		return err
	}
	type check struct {
		entry     *Entry
		attribute string
	}
	var (
		failure error
		done    = map[check]bool{}
		buf     = make([]byte, 32<<10)
	)
	err = walkManifest(text, func(section, name, value []byte) {
		c := check{f.Lookup(string(section)), strings.ToUpper(string(name))}
		if h := newDigest(c.attribute); h != nil && c.entry != nil && !done[c] && failure == nil {
			done[c] = true
			failure = c.entry.checkDigest(h, string(value), buf)
		}
	})
	if err != nil {
		return err
	}
	return failure
}

func newDigest(attribute string) hash.Hash {
	switch attribute {
	case "SHA1-DIGEST", "SHA-1-DIGEST":
		return sha1.New()
	case "SHA-256-DIGEST":
		return sha256.New()
	case "SHA-384-DIGEST":
		return sha512.New384()
	case "SHA-512-DIGEST":
		return sha512.New()
	}
	return nil
}

func (e *Entry) checkDigest(h hash.Hash, want string, buf []byte) error {
	r, err := e.Open()
	if err != nil {
		return err
	}
	if _, err = io.CopyBuffer(h, r, buf); err == nil && base64.StdEncoding.EncodeToString(h.Sum(nil)) != want {
		err = fmt.Errorf("entry %q was changed after signing", e.Name)
	}
	return errors.Join(err, r.Close())
}
