// Package codec is the binary encoding of the cache's records.
//
// A layout is one function that visits a value's fields in order. The same
// function encodes and decodes, so the two cannot disagree. Fields missing at
// the end of a record decode as zero, which lets a layout grow.
package codec

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"
)

// ErrMalformed reports bytes that no layout could have written.
var ErrMalformed = errors.New("malformed record")

// A Coder moves fields to or from a buffer.
type Coder struct {
	buf      []byte
	decoding bool
	err      error
}

// Encode returns the bytes of the fields that layout visits.
func Encode(layout func(*Coder)) []byte { return Append(nil, layout) }

// Append is Encode onto the end of b.
func Append(b []byte, layout func(*Coder)) []byte {
	c := Coder{buf: b}
	layout(&c)
	return c.buf
}

// Decode fills the fields that layout visits. Byte slices alias b.
func Decode(b []byte, layout func(*Coder)) error {
	c := Coder{buf: b, decoding: true}
	layout(&c)
	return c.err
}

// Decoding reports whether c fills fields rather than reads them.
func (c *Coder) Decoding() bool { return c.decoding }

// Require fails a decoding whose fields break an invariant.
func (c *Coder) Require(ok bool) {
	if !ok && c.decoding {
		c.err, c.buf = ErrMalformed, nil
	}
}

type integer interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int | ~int64
}

// Int codes an integer as the unsigned varint of its 64 bits.
func Int[T integer](c *Coder, v *T) {
	if !c.decoding {
		c.buf = binary.AppendUvarint(c.buf, uint64(*v))
		return
	}
	if len(c.buf) == 0 {
		return
	}
	x, n := binary.Uvarint(c.buf)
	if n <= 0 || uint64(T(x)) != x {
		c.Require(false)
		return
	}
	*v, c.buf = T(x), c.buf[n:]
}

// Bool codes a flag as the integer 0 or 1.
func (c *Coder) Bool(v *bool) {
	var bit uint8
	if *v {
		bit = 1
	}
	Int(c, &bit)
	if c.decoding {
		*v = bit != 0
	}
}

// Bytes codes a length, then that many bytes.
func (c *Coder) Bytes(v *[]byte) {
	n := c.count(len(*v))
	if c.decoding {
		*v, c.buf = c.buf[:n:n], c.buf[n:]
	} else {
		c.buf = append(c.buf, *v...)
	}
}

// String codes like Bytes. The text need not be UTF-8: file names are not.
func (c *Coder) String(v *string) {
	n := c.count(len(*v))
	if c.decoding {
		*v, c.buf = string(c.buf[:n]), c.buf[n:]
	} else {
		c.buf = append(c.buf, *v...)
	}
}

// Fixed codes len(v) bytes with no length.
func (c *Coder) Fixed(v []byte) {
	if !c.decoding {
		c.buf = append(c.buf, v...)
		return
	}
	n := copy(v, c.buf)
	c.buf = c.buf[n:]
	c.Require(n == 0 || n == len(v))
}

// Strings codes a list of strings.
func (c *Coder) Strings(v *[]string) {
	List(c, v, func(s *string, c *Coder) { c.String(s) })
}

// List codes a count, then each element by layout.
func List[T any](c *Coder, v *[]T, layout func(*T, *Coder)) {
	if n := c.count(len(*v)); c.decoding && n > 0 {
		*v = make([]T, n)
	}
	for i := range *v {
		layout(&(*v)[i], c)
	}
}

// count codes the length of what follows. Every element takes at least a
// byte, so a decoder never allocates for more than its input can hold.
func (c *Coder) count(n int) int {
	if !c.decoding {
		Int(c, &n)
		return n
	}
	var stated uint64
	Int(c, &stated)
	if stated > uint64(len(c.buf)) {
		c.Require(false)
		return 0
	}
	return int(stated)
}

// Seal is Encode behind a checksum, for a file that is written without a sync.
func Seal(layout func(*Coder)) []byte {
	b := Encode(layout)
	return append(binary.LittleEndian.AppendUint64(nil, xxhash.Sum64(b)), b...)
}

// Unseal is the inverse of Seal.
func Unseal(b []byte, layout func(*Coder)) error {
	if len(b) < 8 || binary.LittleEndian.Uint64(b) != xxhash.Sum64(b[8:]) {
		return ErrMalformed
	}
	return Decode(b[8:], layout)
}
