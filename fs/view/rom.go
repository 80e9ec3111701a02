package view

import (
	"encoding/hex"
	"errors"
	"strings"

	"classfs/cache"
)

// romNode finds a folder or a class of rom/ from the class that its ID names.
func (v View) romNode(k kind, id cache.ID, depth int) (Node, error) {
	content, class, err := v.ReadView.Describe(id)
	if err != nil {
		return Node{}, err
	}
	if class == nil {
		return Node{}, cache.ErrNotFound
	}
	if k == kindROMClass {
		return v.romClass(content), nil
	}
	elements := strings.Split(class.Name, "/")
	if depth < 1 || depth > len(elements) {
		return Node{}, cache.ErrNotFound
	}
	return v.romFolder(id, elements[depth-1], strings.Join(elements[:depth], "/")+"/"), nil
}

// romFolder returns the folder of the classes whose names start with prefix. below is one of those classes.
func (v View) romFolder(below cache.ID, name, prefix string) Node {
	subfolder := func(below cache.ID, name string) Node { return v.romFolder(below, name, prefix+name+"/") }
	n := folder(v.id(kindROMFolder, below, strings.Count(prefix, "/")), name, v.since, func() ([]Node, error) {
		var children []Node
		for entry, err := range v.ReadView.ROMEntries(prefix) {
			switch {
			case err != nil:
				return nil, err
			case entry.Folder != "":
				children = append(children, subfolder(entry.Blob, entry.Folder))
			default:
				children = append(children, v.romClass(entry.Content))
			}
		}
		return children, nil
	})
	n.lookup = func(name string) (Node, error) {
		below, err := v.ReadView.ROMFolder(prefix + name + "/")
		if !errors.Is(err, cache.ErrNotFound) {
			return subfolder(below, name), err
		}
		digest, _ := hex.DecodeString(strings.TrimSuffix(name, ".class"))
		if len(digest) != len(cache.Digest{}) || name != romFileName(cache.Digest(digest)) {
			return Node{}, cache.ErrNotFound
		}
		id, err := v.ReadView.ROMClass(strings.TrimSuffix(prefix, "/"), cache.Digest(digest))
		if err != nil {
			return Node{}, err
		}
		return v.romNode(kindROMClass, id, 0)
	}
	return n
}

func romFileName(digest cache.Digest) string { return digest.String() + ".class" }

func (v View) romClass(class cache.Content) Node {
	return v.stored(v.id(kindROMClass, class.Blob, 0), romFileName(class.Digest), v.since, class).with(&xattrSource{
		isClass:  true,
		identity: v.blobIdentity(class.Blob),
		provenance: func(index *cache.OriginIndex) (provenance, error) {
			origin, stale := index.Best(index.OfClass(class.Blob))
			return provenance{origin, stale}, nil
		},
	})
}
