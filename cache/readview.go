package cache

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"classfs/cache/codec"
	"classfs/cache/internal/btree"
	"classfs/cache/internal/store"
)

// An ID numbers an object for as long as the cache holds it. Objects refer to each other by ID, never by
// offset, so that they can be moved and replaced.
type ID uint32

// These are the kinds of record. The numbers are part of the format.
const (
	kindBlob store.Kind = btree.Kind + 1 + iota
	kindTree
	kindJar
	kindVersion
	kindClasspath
	kindArchive
	kindVM
	kindLimits
)

const firstRecord = store.Start

// The index is one map, and the first byte of a key says what it finds. The
// letters are part of the format.
const (
	byID          = "o" // id → the record's offset and size
	byClass       = "c" // rom.go describes these keys.
	byEntry       = "e" // entry name, NUL, digest → blob
	byDigest      = "b" // digest → blob
	treeByDigest  = "t" // digest of a jar → tree
	jarByName     = "j"
	versionByName = "v"
	pathByName    = "p"
	pathBySources = "q" // digest of the source paths → classpath
	archiveByKey  = "a"
	archiveBySpec = "s"
	archiveByApp  = "l"
	vmByName      = "m"
	limitsKey     = "x"
)

// A ReadView is the cache as one commit left it. It is safe for concurrent use.
// What its methods return is shared and must not be changed.
type ReadView struct {
	*reader
	head        store.Superblock
	index       btree.Tree
	pending     map[string]string    // pending holds a transaction's uncommitted index changes.
	scanned     map[ID]scannedRecord // scanned replaces the index during a compaction.
	originIndex func() (*OriginIndex, error)
}

// A reader is shared by all ReadViews of one file. Records never change, so what was decoded from an offset is
// valid for all of them.
type reader struct {
	file     io.ReaderAt
	trees    *lru.Cache[int64, *Tree]
	versions *lru.Cache[int64, *Version]
	blobs    *lru.Cache[int64, *blob]
	merged   *lru.Cache[ID, *Tree]
}

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	c, _ := lru.New[K, V](size) // New fails only for a size below 1.
	return c
}

func newReadView(file io.ReaderAt, head store.Superblock) *ReadView {
	empty := ReadView{index: btree.New(file), reader: &reader{
		file:     file,
		trees:    newLRU[int64, *Tree](64),
		versions: newLRU[int64, *Version](64),
		blobs:    newLRU[int64, *blob](128), // A JVM alternates between many jars.
		merged:   newLRU[ID, *Tree](8),
	}}
	return empty.at(head)
}

// purge forgets all that was decoded.
func (s *ReadView) purge() {
	s.trees.Purge()
	s.versions.Purge()
	s.blobs.Purge()
	s.merged.Purge()
	s.index.Purge()
}

// at returns a ReadView of another commit to the same file.
func (s *ReadView) at(head store.Superblock) *ReadView {
	next := &ReadView{reader: s.reader, head: head, index: s.index.At(head.Root)}
	next.originIndex = sync.OnceValues(next.buildOriginIndex)
	return next
}

// Lineage identifies a cache across compactions. Two ReadViews that share it agree on what each ID means.
func (s *ReadView) Lineage() uint64 { return s.head.Lineage }

// SameFile reports whether s and other are states of one file. Compaction
// starts another.
func (s *ReadView) SameFile(other *ReadView) bool { return s.reader == other.reader }

// Size returns the number of bytes in the file.
func (s *ReadView) Size() int64 { return s.head.End }

func (s *ReadView) get(key string) (string, error) {
	value, changed := s.pending[key]
	if !changed {
		var err error
		if value, err = s.index.Get(key); err != nil {
			return "", err
		}
	}
	if value == "" {
		return "", ErrNotFound
	}
	return value, nil
}

// find returns the ID that key maps to.
func (s *ReadView) find(key string) (ID, error) {
	value, err := s.get(key)
	return parseID(value), err
}

// recordOf returns where an object's record lies.
func (s *ReadView) recordOf(id ID) (store.Ref, error) {
	if record, ok := s.scanned[id]; ok {
		return record.ref, nil
	}
	value, err := s.get(byID + id.value())
	return btree.ParseRef(value), err
}

// value encodes id for keys and values. It is big-endian, so that objects written together are neighbours in
// the index.
func (id ID) value() string { return string(binary.BigEndian.AppendUint32(nil, uint32(id))) }

// parseID reads the ID that a value starts with, or returns 0, which names nothing.
func parseID(value string) ID {
	if len(value) < 4 {
		return 0
	}
	return ID(binary.BigEndian.Uint32([]byte(value[:4])))
}

// A layout says how objects of one type are stored.
type layout[T any] struct {
	kind store.Kind
	code func(*T, *codec.Coder)
}

// load reads an object. If decoded is not nil, load looks there first, and adds the object to it unless
// worthCaching returns false.
func (l layout[T]) load(s *ReadView, id ID, decoded *lru.Cache[int64, *T], worthCaching func(*T) bool) (*T, error) {
	ref, err := s.recordOf(id)
	if err != nil {
		return nil, err
	}
	if decoded != nil {
		if object, ok := decoded.Get(ref.Offset); ok {
			return object, nil
		}
	}
	record, err := store.Read(s.file, ref)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := l.decode(record, id, ref, object); err != nil {
		return nil, err
	}
	if decoded != nil && (worthCaching == nil || worthCaching(object)) {
		decoded.Add(ref.Offset, object)
	}
	return object, nil
}

// decode fills object from the record that the index has at ref for id.
func (l layout[T]) decode(record store.Record, id ID, ref store.Ref, object *T) error {
	if record.Kind != l.kind || record.ID != uint32(id) ||
		codec.Decode(record.Payload, func(c *codec.Coder) { l.code(object, c) }) != nil {
		return fmt.Errorf("%w: the record at byte %d is not what the index says", ErrDamaged, ref.Offset)
	}
	return nil
}

// store appends an object, which replaces any that had this id.
func (l layout[T]) store(t *tx, id ID, object *T) {
	t.payload = codec.Append(t.payload[:0], func(c *codec.Coder) { l.code(object, c) })
	ref := t.w.Append(store.Record{ID: uint32(id), Kind: l.kind, Payload: t.payload})
	t.pending[byID+id.value()] = btree.FormatRef(ref)
}
