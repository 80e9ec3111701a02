package jar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"
)

// maxDeflateRatio is the most that deflate can shrink anything: 258 bytes to two bits.
const maxDeflateRatio = 1032

// Entry is a file or directory in a jar. Its name is whatever the jar says: it may be
// empty or absolute, or hold "..".
type Entry struct {
	Name     string
	Size     int64 // Size is the inflated size.
	RawSize  int64 // RawSize is the stored size.
	Deflated bool
	CRC32    uint32    // CRC32 is what the jar states, and is never checked.
	Modified time.Time // Modified is in UTC. A time without a zone is taken as UTC.
	// HeaderOffset is where its local header lies in the reader given to [Open],
	// unless the jar is irregular.
	HeaderOffset int64

	file   *File
	header *zip.File
}

// IsDir reports whether the entry is a directory.
func (e *Entry) IsDir() bool { return strings.HasSuffix(e.Name, "/") }

// Raw returns the entry's bytes as stored, as a section of the reader given to [Open].
// If it succeeds, Size is one that RawSize bytes can yield.
func (e *Entry) Raw() (*io.SectionReader, error) {
	offset, err := e.header.DataOffset()
	if err != nil {
		return nil, e.wrap(fmt.Errorf("local header: %w", err))
	}
	if offset < 0 || offset > e.file.size-e.file.start-e.RawSize {
		return nil, e.wrap(errors.New("data lies outside the file"))
	}
	if e.Deflated && e.Size > e.RawSize*maxDeflateRatio || !e.Deflated && e.Size != e.RawSize {
		return nil, e.wrap(fmt.Errorf("%d stored bytes cannot hold %d", e.RawSize, e.Size))
	}
	return io.NewSectionReader(e.file.r, e.file.start+offset, e.RawSize), nil
}

// Open returns the entry's contents: exactly Size bytes, or an error.
// Like the JVM's class loaders it ignores the CRC.
func (e *Entry) Open() (io.ReadCloser, error) {
	raw, err := e.Raw()
	if err != nil {
		return nil, err
	}
	r := &entryReader{entry: e, src: raw, left: e.Size}
	if e.Deflated {
		r.decoder = decoders.Get().(*decoder)
		r.src = r.decoder.fromReader(raw)
	}
	return r, nil
}

// ReadAll returns the entry's contents, or [ErrLimit] if they exceed limit bytes.
func (e *Entry) ReadAll(limit int64) ([]byte, error) {
	if e.Size > limit {
		return nil, e.wrap(fmt.Errorf("%w: larger than %d bytes", ErrLimit, limit))
	}
	r, err := e.Open()
	if err != nil {
		return nil, err
	}
	b := make([]byte, e.Size)
	if _, err = io.ReadFull(r, b); err == nil {
		_, err = io.Copy(io.Discard, r) // This fails if there is more data.
	}
	return b, errors.Join(err, r.Close())
}

func (e *Entry) wrap(err error) error { return fmt.Errorf("entry %q: %w", e.Name, err) }

type entryReader struct {
	entry   *Entry
	src     io.Reader
	left    int64
	decoder *decoder // decoder is nil for an uncompressed entry.
	err     error
}

func (r *entryReader) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err = r.src.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	switch {
	case r.left == 0 && r.decoder != nil && r.decoder.hasMore():
		r.err = r.entry.wrap(errTooLong)
	case r.left == 0:
		r.err = io.EOF
	case errors.Is(err, io.EOF):
		r.err = r.entry.wrap(io.ErrUnexpectedEOF)
	case err != nil:
		r.err = r.entry.wrap(err)
	}
	return n, r.err
}

func (r *entryReader) Close() error {
	if r.decoder != nil {
		r.decoder.release()
	}
	r.decoder, r.err = nil, r.entry.wrap(fs.ErrClosed)
	return nil
}

// ReadClass returns the contents of a class file's entry. It returns nil if e is nil, unreadable or over 16
// MiB.
func ReadClass(e *Entry) []byte {
	if e == nil {
		return nil
	}
	content, err := e.ReadAll(16 << 20)
	if err != nil {
		return nil
	}
	return content
}
