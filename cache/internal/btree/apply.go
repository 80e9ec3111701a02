package btree

import (
	"slices"
	"strings"

	"classfs/cache/internal/store"
)

// Apply appends the nodes that changes alter and returns the new root. An empty
// value deletes its key.
func (t Tree) Apply(w *store.Writer, changes map[string]string) (store.Ref, error) {
	sorted := make([]Item, 0, len(changes))
	for key, value := range changes {
		sorted = append(sorted, Item{key, value})
	}
	slices.SortFunc(sorted, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })

	level, err := t.rewrite(w, t.root, sorted)
	for len(level) > 1 {
		level = pack(w, true, level)
	}
	if err != nil || len(level) == 0 {
		return store.Ref{}, err
	}
	return ParseRef(level[0].Value), nil
}

// rewrite returns the nodes, none or many, that replace the one at ref.
func (t Tree) rewrite(w *store.Writer, ref store.Ref, changes []Item) ([]Item, error) {
	if ref == (store.Ref{}) {
		return pack(w, false, merge(nil, changes)), nil
	}
	n, err := t.load(ref)
	if err != nil {
		return nil, err
	}
	if !n.branch {
		return pack(w, false, merge(n.items, changes)), nil
	}
	var children []Item
	for i, child := range n.items {
		share := len(changes)
		if i+1 < len(n.items) {
			share, _ = slices.BinarySearchFunc(changes, n.items[i+1].Key, compareKey)
		}
		replacement := []Item{child}
		if share > 0 {
			if replacement, err = t.rewrite(w, ParseRef(child.Value), changes[:share]); err != nil {
				return nil, err
			}
		}
		children, changes = append(children, replacement...), changes[share:]
	}
	return pack(w, true, children), nil
}

func merge(items, changes []Item) []Item {
	merged := make([]Item, 0, len(items)+len(changes))
	for _, change := range changes {
		for len(items) > 0 && items[0].Key <= change.Key {
			if items[0].Key < change.Key {
				merged = append(merged, items[0])
			}
			items = items[1:]
		}
		if change.Value != "" {
			merged = append(merged, change)
		}
	}
	return append(merged, items...)
}

// pack writes items as nodes of about equal size and returns their parent's items.
func pack(w *store.Writer, branch bool, items []Item) []Item {
	weight := func(i int) int {
		n := 3 + len(items[i].Key) + len(items[i].Value)
		if i > 0 {
			n -= sharedPrefix(items[i-1].Key, items[i].Key)
		}
		return n
	}
	total := 0
	for i := range items {
		total += weight(i)
	}
	target := total / (total/nodeSize + 1)

	var parents []Item
	var buf []byte
	start, size := 0, 0
	for i := range items {
		size += weight(i)
		// A node gets at least two items, so that each level is smaller than the one below.
		if last := i == len(items)-1; last || size >= target && i > start {
			n := node{branch: branch, items: items[start : i+1]}
			buf = n.appendTo(buf[:0])
			ref := w.Append(store.Record{Kind: Kind, Payload: buf})
			parents = append(parents, Item{items[start].Key, FormatRef(ref)})
			start, size = i+1, 0
		}
	}
	return parents
}
