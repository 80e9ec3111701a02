package jar

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// A zip file is found from its end:
//
//	script? | entries | central directory | (zip64 end | zip64 locator)? | end | comment | padding?
//
// Zip readers differ in which end record they believe. This file chooses as java.util.zip does,
// and shows the zip library only the part that it chose.
const (
	localSignature   = "PK\x03\x04"
	centralSignature = "PK\x01\x02"
	end64Signature   = "PK\x06\x06"
	locatorSignature = "PK\x06\x07"
	endSignature     = "PK\x05\x06"

	centralLen = 46 // It has the name, extra and comment lengths at 28, 30 and 32, and the local header's offset at 42.
	end64Len   = 56 // It has the entry count at 32, and the directory's size and offset at 40 and 48.
	locatorLen = 20 // It has the offset of the zip64 end at 8.
	endLen     = 22 // It has the entry count at 10, the directory's size and offset at 12 and 16, and the comment length at 20.
)

var le = binary.LittleEndian

// directory says where a central directory lies.
type directory struct {
	base        int64 // base must be added to the offsets in the directory.
	start, size int64
	end         [endLen]byte
	endOffset   int64
	stated      uint64 // stated is how many entries the end record claims.
	padded      bool
}

func findDirectory(r io.ReaderAt, size int64) (directory, error) {
	// Nearly every jar has no comment, so look at a little first.
	for _, window := range [...]int64{256, endLen + math.MaxUint16} {
		tail := make([]byte, max(0, min(window, size)))
		tailOffset := size - int64(len(tail))
		if _, err := io.ReadFull(io.NewSectionReader(r, tailOffset, window), tail); err != nil {
			return directory{}, err
		}
		for i := len(tail) - endLen; i >= 0; i-- {
			if !bytes.HasPrefix(tail[i:], []byte(endSignature)) {
				continue
			}
			d := directory{end: [endLen]byte(tail[i:]), endOffset: tailOffset + int64(i)}
			d.stated = uint64(le.Uint16(d.end[10:]))
			d.padded = i+endLen+int(le.Uint16(d.end[20:])) != len(tail)
			inFile := d.place(uint64(d.endOffset), uint64(le.Uint32(d.end[12:])), uint64(le.Uint32(d.end[16:])))
			if d.padded && (!inFile || !d.plausible(r)) {
				continue
			}
			if offset, end64 := d.findEnd64(r); end64 != nil {
				d.stated = le.Uint64(end64[32:])
				inFile = d.place(offset, le.Uint64(end64[40:]), le.Uint64(end64[48:]))
			}
			if !inFile {
				return directory{}, fmt.Errorf("%w: its central directory lies outside the file", ErrNotZip)
			}
			return d, nil
		}
	}
	return directory{}, ErrNotZip
}

// place records that the directory ends at end, and has the given size and claimed offset.
// It reports whether that is possible.
func (d *directory) place(end, size, offset uint64) bool {
	if size > end || offset > end-size {
		return false
	}
	d.size, d.start, d.base = int64(size), int64(end-size), int64(end-size-offset)
	return true
}

// plausible distinguishes a real end record that is followed by padding from bytes that only look like one.
func (d *directory) plausible(r io.ReaderAt) bool {
	return recordAt(r, d.start, centralSignature, 4) != nil && recordAt(r, d.base, localSignature, 4) != nil
}

// findEnd64 returns the zip64 end record and its offset, if there is one that agrees with the plain
// end record. Like the JDK, it does not find one whose offset leaves out a launch script.
func (d *directory) findEnd64(r io.ReaderAt) (offset uint64, end64 []byte) {
	locator := recordAt(r, d.endOffset-locatorLen, locatorSignature, locatorLen)
	if locator == nil {
		return 0, nil
	}
	if offset = le.Uint64(locator[8:]); offset > uint64(d.endOffset) {
		return 0, nil
	}
	agree := func(narrow, overflow, wide uint64) bool { return narrow == wide || narrow == overflow }
	end64 = recordAt(r, int64(offset), end64Signature, end64Len)
	if end64 == nil ||
		!agree(uint64(le.Uint16(d.end[10:])), math.MaxUint16, le.Uint64(end64[32:])) ||
		!agree(uint64(le.Uint32(d.end[12:])), math.MaxUint32, le.Uint64(end64[40:])) ||
		!agree(uint64(le.Uint32(d.end[16:])), math.MaxUint32, le.Uint64(end64[48:])) {
		return 0, nil
	}
	return offset, end64
}

// recordAt returns the n bytes at offset if they begin with signature, and else nil.
func recordAt(r io.ReaderAt, offset int64, signature string, n int) []byte {
	if offset < 0 {
		return nil
	}
	b := make([]byte, n)
	if got, _ := r.ReadAt(b, offset); got < n || !bytes.HasPrefix(b, []byte(signature)) {
		return nil
	}
	return b
}

// headerOffsets walks the directory, because the JDK does not trust the stated number of entries:
// old tools let it overflow. It returns where each entry says that its local header lies.
func (d *directory) headerOffsets(r io.ReaderAt, maxEntries int) (offsets []uint32, err error) {
	if d.size > maxDirectorySize {
		return nil, fmt.Errorf("%w: its central directory is larger than %d MiB", ErrLimit, maxDirectorySize>>20)
	}
	headers := bufio.NewReaderSize(io.NewSectionReader(r, d.start, d.size), int(min(d.size, 64<<10)))
	damaged := fmt.Errorf("%w: its central directory is damaged", ErrNotZip)
	for left := int(d.size); left > 0; {
		if len(offsets) == maxEntries {
			return nil, fmt.Errorf("%w: more than %d entries", ErrLimit, maxEntries)
		}
		if left < centralLen {
			return nil, damaged
		}
		h, err := headers.Peek(centralLen)
		if err != nil {
			return nil, err
		}
		length := centralLen + int(le.Uint16(h[28:])) + int(le.Uint16(h[30:])) + int(le.Uint16(h[32:]))
		if left -= length; left < 0 || !bytes.HasPrefix(h, []byte(centralSignature)) {
			return nil, damaged
		}
		offsets = append(offsets, le.Uint32(h[42:]))
		if _, err := headers.Discard(length); err != nil {
			return nil, err
		}
	}
	return offsets, nil
}

// plainZip returns the zip in r from d.base on, with no comment or padding and with a true count.
func (d *directory) plainZip(r io.ReaderAt, count int) *io.SectionReader {
	// The end record is always a zip64 one, since that can describe any directory.
	offset := uint64(d.start - d.base)
	end := make([]byte, end64Len+locatorLen+endLen)
	copy(end, end64Signature)
	le.PutUint64(end[32:], uint64(count))
	le.PutUint64(end[40:], uint64(d.size))
	le.PutUint64(end[48:], offset)
	locator := end[end64Len:]
	copy(locator, locatorSignature)
	le.PutUint64(locator[8:], offset+uint64(d.size))
	le.PutUint32(locator[16:], 1) // The zip has one disk.
	copy(locator[locatorLen:], endSignature)
	le.PutUint16(locator[locatorLen+10:], math.MaxUint16)

	body := io.NewSectionReader(r, d.base, d.start+d.size-d.base)
	return io.NewSectionReader(joined{body, bytes.NewReader(end)}, 0, body.Size()+int64(len(end)))
}

// joined reads as head followed by tail.
type joined struct {
	head *io.SectionReader
	tail io.ReaderAt
}

func (j joined) ReadAt(p []byte, off int64) (int, error) {
	n, err := j.head.ReadAt(p, off)
	rest := off + int64(n) - j.head.Size()
	if n == len(p) || rest < 0 {
		return n, err
	}
	m, err := j.tail.ReadAt(p[n:], rest)
	return n + m, err
}
