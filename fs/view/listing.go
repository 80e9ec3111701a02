package view

import (
	"classfs/cache"
)

// A listing shows a [cache.Tree], with those nested in it, as folders and files.
type listing struct {
	View
	mtime int64 // mtime is that of the root.
	id    func(position int) ID
	tree  func() (*cache.Tree, error)
	// origins returns where the jar that holds an entry was found. It is nil
	// if entries have no extended attributes.
	origins func(*cache.OriginIndex, cache.Entry) []cache.Origin
	digest  cache.Digest // digest is that of the root.
}

// root returns the folder at position 0.
func (l listing) root(name string) Node { return l.lazyRoot(0, name) }

// lazyRoot returns the root of a tree without reading the tree, so that listing many of them stays cheap.
func (l listing) lazyRoot(position int, name string) Node {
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
	located, err := l.ReadView.Locate(tree, position)
	if err != nil {
		return Node{}, err
	}
	return l.node(located), nil
}

func (l listing) node(located cache.LocatedEntry) Node {
	e := located.Entry()
	position := located.Base + located.Tree.Position(located.Index)
	id := l.id(position)
	if located.Index == 0 {
		e.Modified = l.mtime
	}

	var n Node
	switch e.Kind {
	case cache.Nested:
		return l.lazyRoot(position, e.Name)
	case cache.Folder:
		n = l.folder(id, e, located)
	case cache.Link:
		n = link(id, e.Name, e.Modified, "")
		n.size = e.Size
		n.target = func(Reader) (string, error) {
			target, err := l.ReadView.ReadAll(e.Ref)
			return string(target), err
		}
	default:
		n = l.stored(id, e.Name, e.Modified, cache.Content{Blob: e.Ref, Size: e.Size})
		parent := located.Tree.Entries[e.Parent]
		n.Siblings.First = l.id(located.Base + parent.First)
		n.Siblings.Last = n.Siblings.First + ID(parent.Children-1)
		if e.Kind == cache.Program {
			n.Mode = modeProgram
		}
	}
	if l.origins != nil {
		n.xattrs = l.xattrsOf(located)
	}
	return n
}

func (l listing) folder(id ID, e cache.Entry, located cache.LocatedEntry) Node {
	child := func(index int) Node {
		at := located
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
		index, found := located.Tree.Child(located.Index, name)
		if !found {
			return Node{}, cache.ErrNotFound
		}
		return child(index), nil
	}
	return n
}

func (l listing) xattrsOf(located cache.LocatedEntry) *xattrSource {
	e := located.Entry()
	f := &xattrSource{isClass: e.Kind == cache.Class}
	switch {
	case e.Kind != cache.Folder:
		f.identity = l.blobIdentity(e.Ref)
	case located.Jar != 0: // A folder has the digest of its jar.
		f.identity = l.blobIdentity(located.Jar)
	default:
		f.identity = fixedIdentity(l.digest)
	}
	f.provenance = func(index *cache.OriginIndex) (provenance, error) {
		origin, stale := index.Best(l.origins(index, e))
		origin.Within += located.Within
		if _, isJar := located.Tree.Child(e.Parent, e.Name+"!"); isJar && e.Kind == cache.File {
			origin.Within += "!/" + located.Tree.Path(located.Index)
		}
		// A class of a superseded version is still fresh if a fresh version holds the same bytes.
		if f.isClass && origin.Version != nil && !index.Current(origin.Version) {
			_, stale = index.Best(index.OfClass(e.Ref))
		}
		return provenance{origin, stale}, nil
	}
	return f
}
