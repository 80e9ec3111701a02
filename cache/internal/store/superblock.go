// Package store reads and writes the lowest layer of the cache file: two superblocks and the checksummed
// records that follow them. docs/format.md specifies it.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
)

// A superblock lies at offset 0 and again at 4096. Its integers are little-endian:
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
// The magic, the format and the checksum keep their places in every later format.
const (
	magic = "classfs\x00"
	// format is the version that each commit writes. Format 1 differs only in having no deflated chunks.
	format = 2

	superblockSize = 60
	pageSize       = 4096 // Each superblock has its own page, so a torn write damages only one.
	// Start is the offset of the first record.
	Start = 2 * pageSize
)

// These errors say why a file cannot be used.
var (
	ErrForeign = errors.New("not a classfs cache")
	ErrNewer   = errors.New("written by a newer classfs")
	ErrDamaged = errors.New("damaged")
)

// A Superblock names one committed state of the file.
type Superblock struct {
	Lineage    uint64 // Lineage is random. Two files that share it agree on what each id means.
	Generation uint64 // Generation counts commits.
	End        int64  // End is where the last committed record ends.
	Root       Ref    // Root locates the index, and is zero while that is empty.
	NextID     uint32
}

var le = binary.LittleEndian

func (s Superblock) encode() []byte {
	b := le.AppendUint32([]byte(magic), format)
	b = le.AppendUint32(b, s.NextID)
	b = le.AppendUint64(b, s.Lineage)
	b = le.AppendUint64(b, s.Generation)
	b = le.AppendUint64(b, uint64(s.End))
	b = le.AppendUint64(b, uint64(s.Root.Offset))
	b = le.AppendUint32(b, s.Root.Size)
	return le.AppendUint64(b, xxhash.Sum64(b))
}

// A rawSuperblock holds the bytes of one superblock, which may be damaged.
type rawSuperblock [superblockSize]byte

func (s *rawSuperblock) hasMagic() bool { return string(s[:len(magic)]) == magic }
func (s *rawSuperblock) intact() bool {
	return s.hasMagic() && le.Uint64(s[52:]) == xxhash.Sum64(s[:52])
}

func (s *rawSuperblock) decode() Superblock {
	return Superblock{
		NextID:     le.Uint32(s[12:]),
		Lineage:    le.Uint64(s[16:]),
		Generation: le.Uint64(s[24:]),
		End:        int64(le.Uint64(s[32:])),
		Root:       Ref{Offset: int64(le.Uint64(s[40:])), Size: le.Uint32(s[48:])},
	}
}

type header [2]rawSuperblock

func readHeader(r io.ReaderAt) (*header, error) {
	h := new(header)
	for i := range h {
		if _, err := r.ReadAt(h[i][:], int64(i)*pageSize); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return h, nil
}

// newest returns which superblock holds the last commit. One broken superblock does not count as damage while
// the other is intact, because a power cut can cause that.
func (h *header) newest() (int, error) {
	intact := [2]bool{h[0].intact(), h[1].intact()}
	for i := range h {
		// If the other superblock is intact, a broken one's format field is ignored.
		if stated := le.Uint32(h[i][8:]); stated > format && h[i].hasMagic() && (intact[i] || !intact[1-i]) {
			return 0, fmt.Errorf("%w (format %d; this one reads %d)", ErrNewer, stated, format)
		}
	}
	switch {
	case intact[0] && (!intact[1] || h[0].decode().Generation >= h[1].decode().Generation):
		return 0, nil
	case intact[1]:
		return 1, nil
	case h[0].hasMagic() || h[1].hasMagic():
		return 0, fmt.Errorf("%w: neither superblock is whole", ErrDamaged)
	}
	return 0, ErrForeign
}

// StatedFormat returns the format that a file claims, even if it is damaged.
func StatedFormat(r io.ReaderAt) (int, error) {
	h, err := readHeader(r)
	if err != nil {
		return 0, err
	}
	for _, s := range h {
		if s.hasMagic() {
			return int(le.Uint32(s[8:])), nil
		}
	}
	return 0, ErrForeign
}

// Head returns the newest intact superblock.
func Head(r io.ReaderAt) (Superblock, error) {
	for attempt := 1; ; attempt++ {
		h, err := readHeader(r)
		if err != nil {
			return Superblock{}, err
		}
		i, err := h.newest()
		// A reader holds no lock, so a commit may have overlapped both of its reads.
		if !errors.Is(err, ErrDamaged) || attempt == 2 {
			return h[i].decode(), err
		}
	}
}

// Recover is Head for the holder of the lock. It finishes an interrupted commit, which may be visible without
// being durable, and repairs a broken superblock.
func Recover(dev Device) (Superblock, error) {
	h, err := readHeader(dev)
	if err != nil {
		return Superblock{}, err
	}
	i, err := h.newest()
	if err == nil && h[0] != h[1] {
		if err = dev.Sync(); err == nil {
			_, err = dev.WriteAt(h[i][:], int64(1-i)*pageSize)
		}
	}
	return h[i].decode(), err
}

// checkEnd reports a file that ends before its last commit does.
func checkEnd(r io.ReaderAt, end int64) error {
	if end < Start {
		return fmt.Errorf("%w: the superblock names an impossible end", ErrDamaged)
	}
	return readAt(r, make([]byte, 1), end-1)
}

// Blank returns the bytes of a file that holds no record.
func Blank(lineage uint64, nextID uint32) []byte {
	b := make([]byte, Start)
	head := Superblock{Lineage: lineage, End: Start, NextID: nextID}.encode()
	copy(b, head)
	copy(b[pageSize:], head)
	return b
}
