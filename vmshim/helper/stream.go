package helper

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"time"
)

// The library sends a batch as a stream. A number is 8 bytes, big-endian; a
// string is a number, its length, and then its bytes.
//
//	stream = streamMagic, the JVM's start in clock ticks since boot, (loader | entry)...
//	loader = 'L', name, about, registration in ms since 1970, count, count × file
//	file   = percent-encoded path, inode, ctime in µs since 1970
//	entry  = 'E', index of a loader before it, path, content
const streamMagic = "classfs helper 1\n"

// maxStream is well above the size at which the library ends a batch.
const maxStream = 128 << 20

var errMalformed = errors.New("the input is not a batch that this version's library sends")

// A batch is what one JVM sent.
type batch struct {
	startTicks int64
	loaders    []*loader
}

// A loader is one registration, with the entries that it stored.
type loader struct {
	name, about string
	registered  time.Time
	classPath   []fileStamp
	entries     map[string][]byte
}

// A fileStamp is a file as the JVM saw it at registration. The numbers are zero if it was missing.
type fileStamp struct {
	path        string
	inode       uint64
	ctimeMicros int64
}

// readBatch decodes a stream. If it is cut short, as that of a killed JVM may be, the complete records count.
func readBatch(r io.Reader) (batch, error) {
	limited := &io.LimitedReader{R: r, N: maxStream + 1}
	d := decoder{r: bufio.NewReader(limited)}
	if string(d.bytes(int64(len(streamMagic)))) != streamMagic {
		return batch{}, errMalformed
	}
	b := batch{startTicks: d.number()}
	for d.err == nil {
		d.record(&b)
	}
	switch {
	case limited.N == 0:
		return batch{}, fmt.Errorf("the batch is larger than %d MiB", maxStream>>20)
	case errors.Is(d.err, io.EOF), errors.Is(d.err, io.ErrUnexpectedEOF):
		return b, nil
	}
	return batch{}, d.err
}

// A decoder keeps its first error, and reads nothing after it.
type decoder struct {
	r   io.Reader
	err error
}

func (d *decoder) record(b *batch) {
	switch string(d.bytes(1)) {
	case "L":
		if l := d.loader(); d.err == nil {
			b.loaders = append(b.loaders, l)
		}
	case "E":
		index, path, content := d.number(), d.text(), d.bytes(d.number())
		if d.require(index >= 0 && index < int64(len(b.loaders))) {
			b.loaders[index].entries[path] = content
		}
	default:
		d.require(false)
	}
}

func (d *decoder) loader() *loader {
	l := &loader{name: d.text(), about: d.text(), registered: time.UnixMilli(d.number()), entries: map[string][]byte{}}
	for count := d.number(); count > 0 && d.err == nil; count-- {
		path, err := url.PathUnescape(d.text())
		d.require(err == nil && filepath.IsAbs(path))
		l.classPath = append(l.classPath, fileStamp{path, uint64(d.number()), d.number()})
	}
	return l
}

// require records an error unless ok is true, and reports whether there is no error so far.
func (d *decoder) require(ok bool) bool {
	if !ok {
		d.err = cmp.Or(d.err, errMalformed)
	}
	return d.err == nil
}

func (d *decoder) number() (n int64) {
	if d.err == nil {
		d.err = binary.Read(d.r, binary.BigEndian, &n)
	}
	return n
}

func (d *decoder) text() string { return string(d.bytes(d.number())) }

func (d *decoder) bytes(n int64) []byte {
	if !d.require(n >= 0 && n <= maxStream) {
		return nil
	}
	var b []byte // The buffer grows with the data that arrives, since the declared size may be wrong.
	if b, d.err = io.ReadAll(io.LimitReader(d.r, n)); d.err == nil && int64(len(b)) < n {
		d.err = io.ErrUnexpectedEOF
	}
	return b
}
