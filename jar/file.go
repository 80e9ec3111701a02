// Package jar reads jars, manifests and class files the way the JDK does, and writes deterministic jars. It
// accepts whatever java accepts, so that classfs can stand in for java.
package jar

import (
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
)

// A jar beyond these limits is refused with [ErrLimit].
const (
	MaxEntries    = 1 << 21
	MaxEntrySize  = 16 << 30 // It counts inflated bytes.
	MaxNameLength = 4096     // It counts bytes.

	maxDirectorySize = 512 << 20
)

var (
	// ErrNotZip is wrapped by the error for a file that java would not open as a jar.
	ErrNotZip = errors.New("not a zip file")
	// ErrLimit is wrapped by the error for input beyond one of this package's limits.
	ErrLimit = errors.New("over the limit")
)

// File is an open jar. It is safe for concurrent use if its reader is.
type File struct {
	// Entries is in the order of the central directory, and keeps duplicates.
	Entries []*Entry
	// Irregular says that the jar has bytes after its end, a wrong count of entries, or 64-bit sizes
	// or offsets. The JDK's class loaders take these; its launcher and Spring Boot's loaders may not.
	Irregular bool

	r      io.ReaderAt
	size   int64
	start  int64 // The jar's own offsets count from start.
	byName func() map[string]*Entry
}

// Open reads the central directory of the jar in the first size bytes of r.
// A launch script may precede the jar, whether or not its offsets allow for that.
func Open(r io.ReaderAt, size int64) (*File, error) { return OpenAtMost(r, size, MaxEntries) }

// OpenAtMost is [Open] with a lower limit on the entries, which bounds its memory.
func OpenAtMost(r io.ReaderAt, size int64, maxEntries int) (*File, error) {
	dir, err := findDirectory(r, size)
	if err != nil {
		return nil, err
	}
	offsets, err := dir.headerOffsets(r, maxEntries)
	if err != nil {
		return nil, err
	}
	plain := dir.plainZip(r, len(offsets))
	zr, err := zip.NewReader(plain, plain.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("%w: %w", ErrNotZip, err)
	}

	if len(zr.File) != len(offsets) {
		return nil, fmt.Errorf("%w: its central directory is damaged", ErrNotZip)
	}

	f := &File{Entries: make([]*Entry, len(zr.File)), r: r, size: size, start: dir.base}
	f.Irregular = dir.padded || dir.stated != uint64(len(offsets)) || size > math.MaxUint32
	f.byName = sync.OnceValue(f.index)
	entries := make([]Entry, len(zr.File))
	room := uint64(size)
	for i, zf := range zr.File {
		if err := checkHeader(&zf.FileHeader); err != nil {
			return nil, err
		}
		// Entries that share their bytes would make the work quadratic in the file's size.
		if zf.CompressedSize64 > room {
			return nil, fmt.Errorf("%w: entries claim more bytes than the file holds", ErrLimit)
		}
		room -= zf.CompressedSize64
		//nolint:staticcheck // Only the 32-bit fields show that a 64-bit one was used.
		f.Irregular = f.Irregular || max(zf.CompressedSize, zf.UncompressedSize, offsets[i]) == math.MaxUint32
		entries[i] = Entry{
			Name:         zf.Name,
			Size:         int64(zf.UncompressedSize64),
			RawSize:      int64(zf.CompressedSize64),
			Deflated:     zf.Method == zip.Deflate,
			CRC32:        zf.CRC32,
			Modified:     zf.Modified.UTC(),
			HeaderOffset: dir.base + int64(offsets[i]),
			file:         f,
			header:       zf,
		}
		f.Entries[i] = &entries[i]
	}
	return f, nil
}

// checkHeader applies our limits, and the rules for which java.util.zip refuses a whole jar.
func checkHeader(h *zip.FileHeader) error {
	const encrypted = 1
	switch {
	case len(h.Name) > MaxNameLength:
		return fmt.Errorf("%w: entry %.40q... has a name longer than %d bytes", ErrLimit, h.Name, MaxNameLength)
	case h.UncompressedSize64 > MaxEntrySize:
		return fmt.Errorf("%w: entry %q is larger than %d GiB", ErrLimit, h.Name, MaxEntrySize>>30)
	case h.Flags&encrypted != 0:
		return fmt.Errorf("%w: entry %q is encrypted", ErrNotZip, h.Name)
	case h.Method != zip.Store && h.Method != zip.Deflate:
		return fmt.Errorf("%w: entry %q has compression method %d", ErrNotZip, h.Name, h.Method)
	case !utf8.ValidString(h.Name):
		return fmt.Errorf("%w: the name of entry %q is not UTF-8", ErrNotZip, h.Name)
	}
	return nil
}

// Lookup returns the entry with exactly this name, or nil.
// Among duplicates it returns the last, as the JVM does.
func (f *File) Lookup(name string) *Entry { return f.byName()[name] }

func (f *File) index() map[string]*Entry {
	byName := make(map[string]*Entry, len(f.Entries))
	for _, e := range f.Entries {
		byName[e.Name] = e
	}
	return byName
}
