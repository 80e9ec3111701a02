package view

import (
	"classfs/cache"
)

// A listing shows a [cache.Tree], with those nested in it, as folders and files.
type listing struct {
	View
	mtime int64 // of the root
	id    func(position int) ID
	tree  func() (*cache.Tree, error)
	// origins returns where the jar that holds an entry was found. It is nil
	// if entries have no extended attributes.
	origins func(*cache.OriginIndex, cache.Entry) []cache.Origin
	digest  cache.Digest // of the root
}

// root returns the folder at position 0.
func (l listing) root(name string) Node { return l.unread(0, name) }

// unread returns the root of a tree without reading it, so that listing many
// of them stays cheap.
func (l listing) unread(position int, name string) Node {
	return folder(l.id(position), name, l.mtime, func() ([]Node, error) {
		root, err := l.at(position)
		if err != nil {
			return nil, err
		}
		return root.List()
	})
}

func (l listing) at(position int) (Node, error) {
	tree, err := l.tree()
	if err != nil {
		return Node{}, err
	}
	spot, err := l.ReadView.Locate(tree, position)
	if err != nil {
		return Node{}, err
	}
	return l.node(spot), nil
}

func (l listing) node(spot cache.Spot) Node {
	e := spot.Entry()
	position := spot.Base + spot.Tree.Position(spot.Index)
	id := l.id(position)
	if spot.Index == 0 {
		e.Modified = l.mtime
	}

	var n Node
	switch e.Kind {
	case cache.Nested:
		return l.unread(position, e.Name)
	case cache.Folder:
		n = l.folder(id, e, spot)
	case cache.Link:
		n = link(id, e.Name, e.Modified, "")
		n.size = e.Size
		n.target = func(bool) (string, error) {
			target, err := l.ReadView.ReadAll(e.Ref)
			return string(target), err
		}
	default:
		n = l.stored(id, e.Name, e.Modified, cache.Content{Blob: e.Ref, Size: e.Size})
		parent := spot.Tree.Entries[e.Parent]
		n.Siblings.First = l.id(spot.Base + parent.First)
		n.Siblings.Last = n.Siblings.First + ID(parent.Children-1)
		if e.Kind == cache.Program {
			n.Mode = modeProgram
		}
	}
	if l.origins != nil {
		n.facts = l.factsOf(spot)
	}
	return n
}

func (l listing) folder(id ID, e cache.Entry, spot cache.Spot) Node {
	child := func(index int) Node {
		at := spot
		at.Index = index
		return l.node(at)
	}
	n := folder(id, e.Name, e.Modified, func() ([]Node, error) {
		children := make([]Node, e.Children)
		for i := range children {
			children[i] = child(e.First + i)
		}
		return children, nil
	})
	n.lookup = func(name string) (Node, error) {
		index, found := spot.Tree.Child(spot.Index, name)
		if !found {
			return Node{}, cache.ErrNotFound
		}
		return child(index), nil
	}
	return n
}

func (l listing) factsOf(spot cache.Spot) *facts {
	e := spot.Entry()
	f := &facts{isClass: e.Kind == cache.Class}
	switch {
	case e.Kind != cache.Folder:
		f.identity = l.described(e.Ref)
	case spot.Jar != 0: // a folder has the digest of its jar
		f.identity = l.described(spot.Jar)
	default:
		f.identity = known(l.digest)
	}
	f.provenance = func(census *cache.OriginIndex) (provenance, error) {
		origin, stale := census.Best(l.origins(census, e))
		origin.Within += spot.Within
		if _, isJar := spot.Tree.Child(e.Parent, e.Name+"!"); isJar && e.Kind == cache.File {
			origin.Within += "!/" + spot.Tree.Path(spot.Index)
		}
		// A class outlives its version if a fresh one holds the same bytes.
		if f.isClass && origin.Version != nil && !census.Current(origin.Version) {
			_, stale = census.Best(census.OfClass(e.Ref))
		}
		return provenance{origin, stale}, nil
	}
	return f
}
