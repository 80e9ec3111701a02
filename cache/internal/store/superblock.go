// Package store is the cache file below the level of meaning: two superblocks
// and the checksummed records that follow them. docs/format.md is its
// specification.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
)

// A superblock, little-endian, at offset 0 and again at 4096:
//
//	 0  magic        8  "classfs\x00"
//	 8  format       4
//	12  next id      4
//	16  lineage      8
//	24  generation   8
//	32  end          8
//	40  root offset  8
//	48  root size    4
//	52  checksum     8  xxhash64 of the above
//
// The magic and the format keep their places in every later format.
const (
	magic = "classfs\x00"
	// Format is the version of the file format that this package writes.
	Format = 1

	superblockSize = 60
	slotSize       = 4096 // one page each, so that one torn write spoils only one
	// Start is the offset of the first record.
	Start = 2 * slotSize
)

// Errors that tell why a file cannot be used.
var (
	ErrForeign = errors.New("not a classfs cache")
	ErrNewer   = errors.New("written by a newer classfs")
	ErrDamaged = errors.New("damaged")
)

// A Superblock names one committed state of the file.
type Superblock struct {
	Lineage    uint64 // random; two files that share it agree on what each id means
	Generation uint64 // counts commits
	End        int64  // of the last committed record
	Root       Ref    // of the index; zero while it is empty
	NextID     uint32
}

var le = binary.LittleEndian

func (s Superblock) encode() []byte {
	b := le.AppendUint32([]byte(magic), Format)
	b = le.AppendUint32(b, s.NextID)
	b = le.AppendUint64(b, s.Lineage)
	b = le.AppendUint64(b, s.Generation)
	b = le.AppendUint64(b, uint64(s.End))
	b = le.AppendUint64(b, uint64(s.Root.Offset))
	b = le.AppendUint32(b, s.Root.Size)
	return le.AppendUint64(b, xxhash.Sum64(b))
}

func readSlot(r io.ReaderAt, slot int) (Superblock, error) {
	b := make([]byte, superblockSize)
	if _, err := r.ReadAt(b, int64(slot)*slotSize); err != nil && !errors.Is(err, io.EOF) {
		return Superblock{}, err
	}
	if string(b[:len(magic)]) != magic {
		return Superblock{}, ErrForeign
	}
	if format := le.Uint32(b[8:]); format > Format {
		return Superblock{}, fmt.Errorf("%w (format %d; this one reads %d)", ErrNewer, format, Format)
	}
	if le.Uint64(b[52:]) != xxhash.Sum64(b[:52]) {
		return Superblock{}, fmt.Errorf("%w: superblock %d fails its checksum", ErrDamaged, slot)
	}
	return Superblock{
		NextID:     le.Uint32(b[12:]),
		Lineage:    le.Uint64(b[16:]),
		Generation: le.Uint64(b[24:]),
		End:        int64(le.Uint64(b[32:])),
		Root:       Ref{Offset: int64(le.Uint64(b[40:])), Size: le.Uint32(b[48:])},
	}, nil
}

// Head returns the newest whole superblock.
func Head(r io.ReaderAt) (Superblock, error) {
	head, _, err := newest(r)
	if errors.Is(err, ErrDamaged) {
		// A reader holds no lock, so a commit may have crossed both its reads.
		head, _, err = newest(r)
	}
	return head, err
}

// newest also returns the slot that it took.
func newest(r io.ReaderAt) (Superblock, int, error) {
	first, firstErr := readSlot(r, 0)
	second, secondErr := readSlot(r, 1)
	switch {
	case errors.Is(firstErr, ErrNewer):
		return Superblock{}, 0, firstErr
	case errors.Is(secondErr, ErrNewer):
		return Superblock{}, 0, secondErr
	case firstErr == nil && (secondErr != nil || first.Generation >= second.Generation):
		return first, 0, nil
	case secondErr == nil:
		return second, 1, nil
	case errors.Is(firstErr, ErrForeign):
		return Superblock{}, 0, secondErr
	}
	return Superblock{}, 0, firstErr
}

// CheckSuperblocks reports a superblock that is not whole.
func CheckSuperblocks(r io.ReaderAt) error {
	for slot := range 2 {
		if _, err := readSlot(r, slot); err != nil {
			return fmt.Errorf("%w: superblock %d is not whole", ErrDamaged, slot)
		}
	}
	return nil
}

// Blank returns the bytes of a file that holds no record.
func Blank(lineage uint64, nextID uint32) []byte {
	b := make([]byte, Start)
	head := Superblock{Lineage: lineage, End: Start, NextID: nextID}.encode()
	copy(b, head)
	copy(b[slotSize:], head)
	return b
}
