package cache

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"classfs/jar"
)

// maxElement is the longest name that FUSE can list.
const maxElement = 1024

// A treeBuilder is a node of a [Tree] under construction.
type treeBuilder struct {
	entry    Entry
	children map[string]*treeBuilder
}

func isElement(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= maxElement && !strings.ContainsAny(name, "/\x00")
}

// isTreePath reports whether path stays inside a tree and can be spelled in one.
func isTreePath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if !isElement(name) {
			return false
		}
	}
	return true
}

// insert adds e at path, with any folders that the path implies, and returns
// how many of those it made. It skips a path that no filesystem can show; the
// jar itself still holds that entry.
func (s *treeBuilder) insert(path string, e Entry) (implied int) {
	if !isTreePath(path) {
		return 0
	}
	for {
		name, rest, more := strings.Cut(path, "/")
		if !more {
			e.Name = name
			s.put(e)
			return implied
		}
		if s, path = s.put(Entry{Name: name, Kind: Folder, Modified: e.Modified}), rest; s.children == nil {
			implied++
		}
	}
}

// at returns the entry at path, or the zero Entry.
func (s *treeBuilder) at(path string) Entry {
	for name := range strings.SplitSeq(path, "/") {
		if s = s.children[name]; s == nil {
			return Entry{}
		}
	}
	return s.entry
}

// put adds a child and returns the child that now has its name. The first entry keeps a name, except that a
// folder replaces a file, since losing a folder would hide more.
func (s *treeBuilder) put(e Entry) *treeBuilder {
	child := s.children[e.Name]
	if child == nil || e.Kind == Folder && child.entry.Kind != Folder {
		if s.children == nil {
			s.children = map[string]*treeBuilder{}
		}
		child = &treeBuilder{entry: e}
		s.children[e.Name] = child
	}
	return child
}

// merge adds a folder of a member's tree, but not the contents of nested jars.
func (s *treeBuilder) merge(t *Tree, folder Entry, member int) {
	for _, e := range t.Entries[folder.First : folder.First+folder.Children] {
		e.Member = member
		switch e.Kind {
		case Nested:
		case Folder:
			s.put(e).merge(t, e, member)
		default:
			s.put(e)
		}
	}
}

// build returns the finished tree, with its entries in breadth-first order.
func (s *treeBuilder) build() (*Tree, error) {
	t := new(Tree)
	for queue := []*treeBuilder{s}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		next.entry.Children = len(next.children)
		t.Entries = append(t.Entries, next.entry)
		for _, name := range slices.Sorted(maps.Keys(next.children)) {
			queue = append(queue, next.children[name])
		}
	}
	if !t.link() {
		return nil, fmt.Errorf("%w: more than %d entries, counting those of nested jars", jar.ErrLimit, maxSpan)
	}
	return t, nil
}

// Merged returns the entries of all members of a version as one tree, in which
// the first member to hold a name wins.
func (s *ReadView) Merged(v *Version) (*Tree, error) {
	if t, ok := s.merged.Get(v.ID); ok {
		return t, nil
	}
	var root treeBuilder
	for i, member := range v.Members {
		t, err := s.Tree(member.Tree)
		if err != nil {
			return nil, err
		}
		root.merge(t, t.Entries[0], i)
	}
	t, err := root.build()
	if err == nil {
		s.merged.Add(v.ID, t)
	}
	return t, err
}
