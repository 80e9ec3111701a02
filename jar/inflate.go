package jar

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

var errTooLong = errors.New("inflates to more than its stated size")

// Inflate fills dst from the deflate stream raw, which must yield exactly that much.
// It is safe for concurrent use and does not allocate.
func Inflate(dst, raw []byte) error {
	d := decoders.Get().(*decoder)
	defer d.release()
	d.slice.Reset(raw)
	_, err := io.ReadFull(d.reset(&d.slice), dst)
	switch {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err == nil && d.hasMore():
		return errTooLong
	}
	return err
}

// decoder is a reusable inflater, with the two kinds of source for which flate has fast paths.
type decoder struct {
	flate  io.Reader
	slice  bytes.Reader
	stream *bufio.Reader
	probe  [1]byte
}

var decoders = sync.Pool{New: func() any {
	d := &decoder{stream: bufio.NewReaderSize(nil, 32<<10)}
	d.flate = flate.NewReader(&d.slice)
	return d
}}

func (d *decoder) fromReader(r io.Reader) io.Reader {
	d.stream.Reset(r)
	return d.reset(d.stream)
}

func (d *decoder) reset(src flate.Reader) io.Reader {
	_ = d.flate.(flate.Resetter).Reset(src, nil) // Reset never fails.
	return d.flate
}

// hasMore reports whether the stream yields another byte. How it ends does not matter:
// the JVM stops reading a class once it has the stated size.
func (d *decoder) hasMore() bool {
	n, _ := d.flate.Read(d.probe[:])
	return n > 0
}

// release drops d's references to its source and returns d to the pool.
func (d *decoder) release() {
	d.slice.Reset(nil)
	d.stream.Reset(nil)
	decoders.Put(d)
}
