package jar

import (
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zip"
)

// Writer writes a jar whose bytes depend only on what is put into it. No entry has a data descriptor,
// which java.util.zip.ZipInputStream refuses on a stored one.
type Writer struct{ zip *zip.Writer }

// NewWriter starts a jar on w.
func NewWriter(w io.Writer) *Writer { return &Writer{zip.NewWriter(w)} }

// Copy adds e under another name, without recompressing it. It keeps its time, which programs can see.
func (w *Writer) Copy(name string, e *Entry) error {
	raw, err := e.Raw()
	if err != nil {
		return err
	}
	h := header(name)
	h.ModifiedDate, h.ModifiedTime = e.header.ModifiedDate, e.header.ModifiedTime //nolint:staticcheck // CreateRaw ignores Modified.
	if e.IsDir() {
		return w.add(h, raw)
	}
	h.Method, h.CRC32 = e.header.Method, e.CRC32
	h.CompressedSize64, h.UncompressedSize64 = uint64(e.RawSize), uint64(e.Size)
	return w.add(h, raw)
}

// Store adds an uncompressed file with a fixed time. It reads contents twice.
func (w *Writer) Store(name string, contents io.ReadSeeker) error {
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, contents)
	if err != nil {
		return err
	}
	if _, err := contents.Seek(0, io.SeekStart); err != nil {
		return err
	}
	h := header(name)
	h.CRC32, h.CompressedSize64, h.UncompressedSize64 = sum.Sum32(), uint64(size), uint64(size)
	return w.add(h, contents)
}

// Mkdir adds a directory, whose name ends in a slash.
func (w *Writer) Mkdir(name string) error { return w.add(header(name), nil) }

// Add adds an empty entry with exactly this header.
func (w *Writer) Add(h *zip.FileHeader) error { return w.add(h, nil) }

// Close writes the central directory.
func (w *Writer) Close() error { return w.zip.Close() }

func (w *Writer) add(h *zip.FileHeader, raw io.Reader) error {
	dst, err := w.zip.CreateRaw(h)
	if err == nil && h.CompressedSize64 > 0 {
		_, err = io.CopyN(dst, raw, int64(h.CompressedSize64))
	}
	if err != nil {
		return fmt.Errorf("write entry %q: %w", h.Name, err)
	}
	return nil
}

func header(name string) *zip.FileHeader {
	const (
		utf8Names    = 1 << 11
		version      = 20
		february1980 = 2<<5 | 1 // Zip dates begin in 1980, and February is in that year in every time zone.
	)
	return &zip.FileHeader{
		Name: name, Flags: utf8Names, CreatorVersion: version, ReaderVersion: version,
		ModifiedDate: february1980, //nolint:staticcheck // CreateRaw ignores Modified
	}
}
