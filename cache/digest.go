package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"sync"
)

// A Digest is the SHA-256 of some content, and its identity. A shorter hash
// could be forged to slip one application's class into another.
type Digest [sha256.Size]byte

var copyBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// DigestOf hashes all that r yields.
func DigestOf(r io.Reader) (Digest, error) {
	h := sha256.New()
	buf := copyBuffers.Get().(*[chunkSize]byte)
	defer copyBuffers.Put(buf)
	_, err := io.CopyBuffer(h, r, buf[:])
	return Digest(h.Sum(nil)), err
}

// DigestOfStrings hashes a list of strings that hold no NUL.
func DigestOfStrings(parts ...string) Digest {
	size := len(parts)
	for _, part := range parts {
		size += len(part)
	}
	joined := make([]byte, 0, size)
	for _, part := range parts {
		joined = append(append(joined, part...), 0)
	}
	return sha256.Sum256(joined)
}

// String returns d in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Short returns the first 96 bits of d, for use in file names.
func (d Digest) Short() string { return hex.EncodeToString(d[:12]) }

func (d Digest) key() string { return string(d[:]) }
