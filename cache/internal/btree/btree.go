// Package btree is the cache's index: an ordered map kept as a copy-on-write
// B+tree of records. A change appends new nodes and touches no old one, so a
// reader that holds a root needs no lock.
package btree

import (
	"io"
	"iter"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"classfs/cache/internal/store"
)

// A Tree is one unchanging state of the index. Keys and values are not empty.
type Tree struct {
	file  io.ReaderAt
	nodes *lru.Cache[int64, *node]
	root  store.Ref
}

// New returns an empty tree over file.
func New(file io.ReaderAt) Tree {
	nodes, _ := lru.New[int64, *node](512) // New fails only for a size below 1.
	return Tree{file: file, nodes: nodes}
}

// At returns the tree of the same file with another root.
func (t Tree) At(root store.Ref) Tree {
	t.root = root
	return t
}

// Purge frees the nodes that the trees of this file keep in memory.
func (t Tree) Purge() { t.nodes.Purge() }

// Get returns the value of key, or "" if there is none.
func (t Tree) Get(key string) (string, error) {
	if t.root == (store.Ref{}) {
		return "", nil
	}
	n, err := t.load(t.root)
	for err == nil && n.branch {
		n, err = t.load(ParseRef(n.items[n.childFor(key)].Value))
	}
	if err != nil {
		return "", err
	}
	if i, found := n.search(key); found {
		return n.items[i].Value, nil
	}
	return "", nil
}

// Scan yields in order the items whose keys start with prefix and are no less
// than from. It ends after an error.
func (t Tree) Scan(prefix, from string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		if t.root == (store.Ref{}) {
			return
		}
		t.walk(t.root, max(prefix, from), func(item Item, err error) bool {
			return (err != nil || strings.HasPrefix(item.Key, prefix)) && yield(item, err)
		})
	}
}

func (t Tree) walk(ref store.Ref, from string, yield func(Item, error) bool) (more bool) {
	n, err := t.load(ref)
	if err != nil {
		yield(Item{}, err)
		return false
	}
	if n.branch {
		for _, child := range n.items[n.childFor(from):] {
			if !t.walk(ParseRef(child.Value), from, yield) {
				return false
			}
		}
		return true
	}
	first, _ := n.search(from)
	for _, item := range n.items[first:] {
		if !yield(item, nil) {
			return false
		}
	}
	return true
}

// Size returns the number of bytes in the tree's nodes.
func (t Tree) Size() (int64, error) {
	if t.root == (store.Ref{}) {
		return 0, nil
	}
	n, err := t.load(t.root)
	size := int64(t.root.Size)
	for i := 0; err == nil && n.branch && i < len(n.items); i++ {
		var below int64
		below, err = t.At(ParseRef(n.items[i].Value)).Size()
		size += below
	}
	return size, err
}
