package store

import (
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
)

// A record has this layout:
//
//	 0  checksum  8  xxhash64 of all that follows, XOR the record's offset
//	 8  size      4  of the whole record
//	12  id        4  0 in index nodes
//	16  kind      1
//	17  payload
const (
	headerSize = 17
	// maxRecord bounds what a reader allocates for one record.
	maxRecord = 1 << 30
)

// A Ref locates a record, so that one read fetches it.
type Ref struct {
	Offset int64
	Size   uint32
}

// Kind says how a record's payload is laid out.
type Kind uint8

// A Record is one checked unit of the file.
type Record struct {
	ID      uint32
	Kind    Kind
	Payload []byte
}

func (r Record) appendTo(b []byte, offset int64) []byte {
	start := len(b)
	b = le.AppendUint64(b, 0)
	b = le.AppendUint32(b, uint32(headerSize+len(r.Payload)))
	b = le.AppendUint32(b, r.ID)
	b = append(append(b, byte(r.Kind)), r.Payload...)
	le.PutUint64(b[start:], checksum(b[start:], offset))
	return b
}

// checksum includes the offset, so that an intact record in the wrong place fails.
func checksum(record []byte, offset int64) uint64 {
	return xxhash.Sum64(record[8:]) ^ uint64(offset)
}

// Read fetches a record and checks it.
func Read(r io.ReaderAt, ref Ref) (Record, error) {
	if ref.Offset < Start || ref.Size < headerSize || ref.Size > maxRecord {
		return Record{}, damaged(ref.Offset, "has an impossible size or place")
	}
	if ref.Size > lookAhead { // A damaged size must not cause a large allocation.
		if err := checkEnd(r, ref.Offset+int64(ref.Size)); err != nil {
			return Record{}, err
		}
	}
	b := make([]byte, ref.Size)
	if err := readAt(r, b, ref.Offset); err != nil {
		return Record{}, err
	}
	return parse(b, ref.Offset)
}

func parse(b []byte, offset int64) (Record, error) {
	if le.Uint64(b) != checksum(b, offset) {
		return Record{}, damaged(offset, "fails its checksum")
	}
	return Record{ID: le.Uint32(b[12:]), Kind: Kind(b[16]), Payload: b[headerSize:]}, nil
}

func readAt(r io.ReaderAt, b []byte, offset int64) error {
	_, err := r.ReadAt(b, offset)
	if errors.Is(err, io.EOF) {
		return damaged(offset, "is cut short")
	}
	return err
}

func damaged(offset int64, how string) error {
	return fmt.Errorf("%w: the record at byte %d %s", ErrDamaged, offset, how)
}
