package fatjar

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"runtime"
	"strings"

	"classfs/cache/recovered"
)

// An index is a hash table with chains. Numbers are big-endian, and 32 bits wide
// unless marked. An offset counts from the start of its file, and 0 is none.
//
//	header   the number of buckets, a power of two; the offset of the members
//	buckets  the offset of each one's first entry
//	entries  the offset of the next in its bucket; member (16); kind (16); size; size as stored;
//	         the offset of its local header in the fat jar; that of its bytes in the ROM;
//	         the length of its name (16); the name
//	members  their names, a line each
const (
	headerSize = 8
	entrySize  = 26
)

var be = binary.BigEndian

// ErrCollision reports a class that differs from the ROM's although its size and CRC
// do not. HotSpot would take the archived class for it.
var ErrCollision = errors.New("a class has changed although its size and CRC have not")

// A table is the part of an index that one member makes.
type table struct {
	resources []resource
	inROM     map[string]uint32
}

// Index returns the jar's index. It refers to the classes that rom shares with
// the jar, unless rom is nil.
func (j *Jar) Index(rom *ROM) ([]byte, error) {
	tables := make([]table, len(j.members))
	err := recovered.Each(j.members, runtime.GOMAXPROCS(0), func(i int, m member) (err error) {
		if tables[i].resources = j.resources(m); rom != nil {
			tables[i].inROM, err = rom.match(m, tables[i].resources)
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	entries, size := 0, 0
	var members []string
	for i, t := range tables {
		if t.resources != nil {
			entries, members = entries+len(t.resources), append(members, j.members[i].name)
		}
		for _, r := range t.resources {
			size += entrySize + len(r.name)
		}
	}
	buckets, names := 1<<bits.Len(uint(entries)), strings.Join(members, "\n")
	start := headerSize + 4*buckets
	if start+size+len(names) > math.MaxInt32 {
		return nil, Unsupported("the names of its entries take more than 2 GiB")
	}
	index := make([]byte, start, start+size+len(names))
	be.PutUint32(index, uint32(buckets))
	be.PutUint32(index[4:], uint32(start+size))
	var number uint16
	for i, t := range tables {
		if t.resources != nil {
			index, number = t.appendTo(index, number, j.members[i].read().base), number+1
		}
	}
	return append(index, names...), nil
}

func (t table) appendTo(index []byte, member uint16, base int64) []byte {
	mask := be.Uint32(index) - 1
	for _, r := range t.resources {
		name := r.name
		bucket := index[headerSize+4*(hash(name)&mask):]
		next := be.Uint32(bucket)
		be.PutUint32(bucket, uint32(len(index)))
		index = be.AppendUint32(index, next)
		index = be.AppendUint16(index, member)
		index = be.AppendUint16(index, uint16(r.kind))
		index = be.AppendUint32(index, uint32(r.entry.Size))
		index = be.AppendUint32(index, uint32(r.entry.RawSize))
		index = be.AppendUint32(index, uint32(base+r.entry.HeaderOffset))
		index = be.AppendUint32(index, t.inROM[name])
		index = be.AppendUint16(index, uint16(len(name)))
		index = append(index, name...)
	}
	return index
}

// hash is Java's String.hashCode of an ASCII name, spread as HashMap does. The
// JVM looks up no other names.
func hash(name string) (h uint32) {
	for _, c := range []byte(name) {
		h = 31*h + uint32(c)
	}
	return h ^ h>>16
}
