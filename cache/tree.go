package cache

import (
	"slices"
	"sort"
	"strings"

	"classfs/cache/codec"
)

// maxSpan bounds a tree's span, which is the number of its entries and those of all trees nested in it.
const maxSpan = 1<<24 - 16

// EntryKind says what an [Entry] is.
type EntryKind uint8

// These are the kinds of entry. The numbers are part of the format.
const (
	Folder  EntryKind = iota
	File              // Ref is a blob.
	Class             // Ref is a ROM class.
	Program           // Ref is a blob, and the file is executable.
	Link              // Ref is a blob that holds the target.
	Nested            // Ref is the tree of the jar beside it: x.jar! lists x.jar.
)

// An Entry is one name in a [Tree].
type Entry struct {
	Name     string // Name is one path element.
	Kind     EntryKind
	Ref      ID
	Size     int64 // Size is the content's size or, for Nested, the span of its tree.
	Modified int64 // Modified is in seconds since 1970.
	Children int   // Children counts the entries of a Folder.

	First  int // First is the index of a Folder's first child.
	Parent int
	Member int // Member is, in a merged tree, the member that the entry comes from.
}

// A Tree lists the inside of a jar or a VM. Entry 0 is the root, and each
// folder's children stand together, sorted by name.
//
// A position numbers the entries of a tree and then those of each tree nested
// in it, so that one integer names a file at any depth.
type Tree struct {
	Entries []Entry
	nested  []nestedTree
	span    int
}

// A nestedTree is the index of a Nested entry and the position of its tree's root.
type nestedTree struct{ entry, position int }

var treeLayout = layout[Tree]{kindTree, (*Tree).code}

func (t *Tree) code(c *codec.Coder) {
	codec.List(c, &t.Entries, func(e *Entry, c *codec.Coder) {
		c.String(&e.Name)
		codec.Int(c, &e.Kind)
		codec.Int(c, &e.Ref)
		codec.Int(c, &e.Size)
		codec.Int(c, &e.Modified)
		codec.Int(c, &e.Children)
	})
	if c.Decoding() {
		c.Require(t.link())
	}
}

// link computes the fields that are not stored, and reports whether the entries form a tree.
func (t *Tree) link() bool {
	next := 1
	t.span = len(t.Entries)
	for i := range t.Entries {
		e := &t.Entries[i]
		if i >= next || e.Children < 0 || e.Children > len(t.Entries)-next || e.Size < 0 ||
			e.Kind > Nested || i > 0 && !isElement(e.Name) {
			return false
		}
		e.First = next
		for range e.Children {
			t.Entries[next].Parent = i
			next++
		}
		if e.Kind == Nested {
			t.nested = append(t.nested, nestedTree{i, t.span})
			t.span += int(min(e.Size, maxSpan))
		}
	}
	return next == len(t.Entries) && t.span <= maxSpan
}

// Tree returns a stored tree.
func (s *ReadView) Tree(id ID) (*Tree, error) { return treeLayout.load(s, id, s.trees, nil) }

// Child returns the index of a name in a folder.
func (t *Tree) Child(folder int, name string) (int, bool) {
	f := t.Entries[folder]
	i, found := slices.BinarySearchFunc(t.Entries[f.First:f.First+f.Children], name,
		func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	return f.First + i, found
}

// Find returns the entry at a slash-separated path.
func (t *Tree) Find(path string) (Entry, bool) {
	at := 0
	for name := range strings.SplitSeq(path, "/") {
		var found bool
		if at, found = t.Child(at, name); !found {
			return Entry{}, false
		}
	}
	return t.Entries[at], true
}

// Path returns the slash-separated path of an entry; the root's is empty.
func (t *Tree) Path(index int) string {
	var names []string
	for ; index != 0; index = t.Entries[index].Parent {
		names = append(names, t.Entries[index].Name)
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}

// Position returns the position of an entry. That of a Nested one is the
// position of its tree's root.
func (t *Tree) Position(index int) int {
	if t.Entries[index].Kind != Nested {
		return index
	}
	return t.nested[sort.Search(len(t.nested), func(i int) bool { return t.nested[i].entry >= index })].position
}

// A LocatedEntry is an entry that was found by its position.
type LocatedEntry struct {
	Tree   *Tree  // Tree is the innermost tree, which holds the entry.
	Index  int    // Index is the entry's index in Tree.
	Base   int    // Base is the position of Tree's root.
	Within string // Within is the path to Tree, such as "!/BOOT-INF/lib/x.jar".
	Jar    ID     // Jar is the blob of the nested jar that Tree lists, or 0 in the outermost tree.
}

// Entry returns the entry itself.
func (p LocatedEntry) Entry() Entry { return p.Tree.Entries[p.Index] }

// Locate returns the entry at a position of t.
func (s *ReadView) Locate(t *Tree, position int) (LocatedEntry, error) {
	p := LocatedEntry{Tree: t, Index: position}
	for p.Index >= len(p.Tree.Entries) {
		t := p.Tree
		if p.Index >= t.span {
			return LocatedEntry{}, ErrNotFound
		}
		n := t.nested[sort.Search(len(t.nested), func(i int) bool { return t.nested[i].position > p.Index })-1]
		inner, err := s.Tree(t.Entries[n.entry].Ref)
		if err != nil {
			return LocatedEntry{}, err
		}
		path := t.nestedPath(n.entry)
		file, _ := t.Find(path)
		p = LocatedEntry{inner, p.Index - n.position, p.Base + n.position, p.Within + "!/" + path, file.Ref}
	}
	return p, nil
}

// nestedPath returns the path of the jar that the Nested entry at index lists.
func (t *Tree) nestedPath(index int) string { return strings.TrimSuffix(t.Path(index), "!") }
