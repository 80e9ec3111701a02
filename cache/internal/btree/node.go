package btree

import (
	"fmt"
	"slices"
	"strings"

	"classfs/cache/codec"
	"classfs/cache/internal/store"
)

// Kind marks the records that are nodes.
const Kind store.Kind = 1

// nodeSize is what a node aims at. A commit rewrites every node that it
// touches, so small nodes keep small commits small.
const nodeSize = 4096

// An Item is a key and its value. In a branch the key is the least one under a
// child, and the value is the child's Ref.
type Item struct{ Key, Value string }

type node struct {
	branch bool
	items  []Item
}

// code leaves out what a key shares with the one before: neighbours are mostly
// classes of one package.
func (n *node) code(c *codec.Coder) {
	c.Bool(&n.branch)
	previous := ""
	codec.List(c, &n.items, func(item *Item, c *codec.Coder) {
		shared := sharedPrefix(previous, item.Key)
		rest := item.Key[shared:]
		codec.Int(c, &shared)
		c.String(&rest)
		c.String(&item.Value)
		if c.Decoding() {
			fits := shared >= 0 && shared <= len(previous)
			c.Require(fits)
			if fits {
				item.Key = previous[:shared] + rest
			}
			c.Require(item.Key > previous)
		}
		previous = item.Key
	})
	c.Require(len(n.items) > 0)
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

// route returns the child of a branch under which key belongs.
func (n *node) route(key string) int {
	i, found := n.search(key)
	if found {
		return i
	}
	return max(i-1, 0)
}

// FormatRef returns ref as a value.
func FormatRef(ref store.Ref) string { return string(codec.Encode(refLayout(&ref))) }

// ParseRef is the inverse of FormatRef. What is no Ref yields one that
// store.Read refuses.
func ParseRef(value string) store.Ref {
	var ref store.Ref
	if codec.Decode([]byte(value), refLayout(&ref)) != nil {
		return store.Ref{}
	}
	return ref
}

func refLayout(ref *store.Ref) func(*codec.Coder) {
	return func(c *codec.Coder) {
		codec.Int(c, &ref.Offset)
		codec.Int(c, &ref.Size)
	}
}

func (t Tree) load(ref store.Ref) (*node, error) {
	if n, ok := t.nodes.Get(ref.Offset); ok {
		return n, nil
	}
	record, err := store.Read(t.file, ref)
	if err != nil {
		return nil, err
	}
	n := new(node)
	if record.Kind != Kind || codec.Decode(record.Payload, n.code) != nil || !n.precededByChildren(ref) {
		return nil, fmt.Errorf("%w: the record at byte %d is no index node", store.ErrDamaged, ref.Offset)
	}
	t.nodes.Add(ref.Offset, n)
	return n, nil
}

// precededByChildren holds for every node written, and rules out cycles.
func (n *node) precededByChildren(self store.Ref) bool {
	return !n.branch || !slices.ContainsFunc(n.items, func(child Item) bool {
		return ParseRef(child.Value).Offset >= self.Offset
	})
}
