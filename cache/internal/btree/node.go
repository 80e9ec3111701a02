package btree

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"classfs/cache/internal/store"
)

// Kind marks the records that are nodes.
const Kind store.Kind = 1

// nodeSize is the target size of a node. A commit rewrites every node that it touches, so small nodes keep
// small commits small.
const nodeSize = 4096

// An Item is a key and its value. In a branch the key is the least one under a
// child, and the value is the child's Ref.
type Item struct{ Key, Value string }

type node struct {
	branch bool
	items  []Item
}

// appendTo encodes a node as follows, with all numbers as unsigned varints:
//
//	branch (0 or 1) | count | count × ( shared | length, rest of key | length, value )
//
// A key leaves out the bytes that it shares with the one before: neighbours are
// mostly classes of one package.
func (n *node) appendTo(b []byte) []byte {
	b = append(b, 0)
	if n.branch {
		b[len(b)-1] = 1
	}
	b = binary.AppendUvarint(b, uint64(len(n.items)))
	previous := ""
	for _, item := range n.items {
		shared := sharedPrefix(previous, item.Key)
		b = binary.AppendUvarint(b, uint64(shared))
		for _, text := range [...]string{item.Key[shared:], item.Value} {
			b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
		}
		previous = item.Key
	}
	return b
}

// parseNode returns nil if b is not a node. Every look-up calls it, so all keys and values share one
// allocation, which package codec cannot do.
func parseNode(b []byte) *node {
	ok := true
	number := func(limit int) int {
		x, size := binary.Uvarint(b)
		if ok = ok && size > 0 && x <= uint64(limit); !ok {
			return 0
		}
		b = b[size:]
		return int(x)
	}
	field := func() (field []byte) {
		size := number(len(b) - 1)
		if ok = ok && size <= len(b); ok {
			field, b = b[:size], b[size:]
		}
		return field
	}
	n := &node{branch: number(1) == 1}
	n.items = make([]Item, number(len(b)/3))
	var text strings.Builder
	text.Grow(2 * len(b))
	previous := ""
	for i := range n.items {
		start := text.Len()
		text.WriteString(previous[:number(len(previous))])
		text.Write(field())
		middle := text.Len()
		text.Write(field())
		item := Item{text.String()[start:middle], text.String()[middle:]}
		if !ok || item.Key <= previous {
			return nil
		}
		n.items[i], previous = item, item.Key
	}
	if len(n.items) == 0 {
		return nil
	}
	return n
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func (n *node) search(key string) (int, bool) {
	return slices.BinarySearchFunc(n.items, key, compareKey)
}

func compareKey(item Item, key string) int { return strings.Compare(item.Key, key) }

// childFor returns the index of the child of a branch under which key belongs.
func (n *node) childFor(key string) int {
	i, found := n.search(key)
	if found {
		return i
	}
	return max(i-1, 0)
}

// FormatRef returns ref as a value.
func FormatRef(ref store.Ref) string {
	b := binary.AppendUvarint(make([]byte, 0, 2*binary.MaxVarintLen64), uint64(ref.Offset))
	return string(binary.AppendUvarint(b, uint64(ref.Size)))
}

// ParseRef is the inverse of FormatRef. A malformed value yields a Ref that store.Read refuses.
func ParseRef(value string) store.Ref {
	b := []byte(value)
	offset, n := binary.Uvarint(b)
	size, _ := binary.Uvarint(b[max(n, 0):])
	if n <= 0 || offset > math.MaxInt64/2 || size > math.MaxUint32 {
		return store.Ref{}
	}
	return store.Ref{Offset: int64(offset), Size: uint32(size)}
}

func (t Tree) load(ref store.Ref) (*node, error) {
	if n, ok := t.nodes.Get(ref.Offset); ok {
		return n, nil
	}
	record, err := store.Read(t.file, ref)
	if err != nil {
		return nil, err
	}
	n := parseNode(record.Payload)
	if record.Kind != Kind || n == nil || !n.precededByChildren(ref) {
		return nil, fmt.Errorf("%w: the record at byte %d is no index node", store.ErrDamaged, ref.Offset)
	}
	t.nodes.Add(ref.Offset, n)
	return n, nil
}

// precededByChildren is true of every node that Apply writes. Checking it rules out cycles.
func (n *node) precededByChildren(self store.Ref) bool {
	return !n.branch || !slices.ContainsFunc(n.items, func(child Item) bool {
		return ParseRef(child.Value).Offset >= self.Offset
	})
}
