// Package view presents a cache as the tree that docs/tree.md describes. It
// knows nothing of FUSE, so that it can be tested without a mount.
package view

import (
	"slices"
	"strings"
	"time"

	"classfs/cache"
)

// A Tree is a cache as it appears at one mount point.
type Tree struct {
	cache  *cache.Cache
	dir    string
	since  int64
	stats  statsFile
	checks checks
}

// New returns the tree of c, mounted at dir.
func New(c *cache.Cache, dir string) *Tree {
	return &Tree{cache: c, dir: dir, since: time.Now().Unix(), checks: checks{active: map[cache.ID]int{}}}
}

// A View is the tree as one commit left it.
type View struct {
	*Tree
	ReadView *cache.ReadView
}

// Node returns the node with this ID, or [cache.ErrNotFound].
func (v View) Node(id ID) (Node, error) {
	s := v.ReadView
	switch k, object, part := v.split(id); k {
	case kindTop:
		return v.root().part(id)
	case kindClasspath:
		return within(s.Classpaths(), object, func(p *cache.Classpath) (Node, error) { return v.classpath(p).part(id) })
	case kindVersion:
		return within(s.Versions(), object, func(ver *cache.Version) (Node, error) { return v.versionPart(ver, part) })
	case kindMerged:
		return within(s.Versions(), object, func(ver *cache.Version) (Node, error) { return v.merged(ver).at(part) })
	case kindJar:
		return within(s.Jars(), object, func(j *cache.Jar) (Node, error) { return v.jarPart(j, part) })
	case kindROMFolder, kindROMClass:
		return v.romNode(k, object, part)
	case kindArchive:
		return within(s.Archives(), object, func(a *cache.Archive) (Node, error) { return v.archive(a).part(id) })
	case kindSnapshot:
		return v.snapshotPart(id)
	case kindVM:
		return within(s.VMs(), object, func(vm *cache.VM) (Node, error) { return v.vmImage(vm).at(part) })
	}
	return Node{}, cache.ErrNotFound
}

func within[T any](table cache.Table[T], id cache.ID, part func(*T) (Node, error)) (Node, error) {
	object, err := table.ByID(id)
	if err != nil {
		return Node{}, err
	}
	return part(object)
}

// Sections returns the folders in the root.
func (v View) Sections() []Node {
	s := v.ReadView
	sections := []Node{
		section("aot", s.Archives(), v.archive),
		section("classpaths", s.Classpaths(), v.classpath),
		section("jars", s.Jars(), v.jar),
		v.romFolder(0, "rom", ""),
		section("versions", s.Versions(), v.version),
		section("vm", s.VMs(), v.vm),
		v.snapshots(), // It must stay last, because a server may take over from an older one without this ID.
	}
	for i := range sections {
		sections[i].ID, sections[i].mtime = statsID+1+ID(i), v.since
	}
	return sections
}

func (v View) root() Node {
	return folder(RootID, "", v.since, func() ([]Node, error) {
		nodes := append(v.Sections(), v.statsNode())
		slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
		return nodes, nil
	})
}

// section returns the folder that has a folder for each object of a table.
func section[T any](name string, table cache.Table[T], node func(*T) Node) Node {
	n := folder(0, name, 0, func() ([]Node, error) {
		objects, err := table.All()
		nodes := make([]Node, len(objects))
		for i, object := range objects {
			nodes[i] = node(object)
		}
		return nodes, err
	})
	n.lookup = func(name string) (Node, error) {
		object, err := table.Named(name)
		if err != nil {
			return Node{}, err
		}
		return node(object), nil
	}
	return n
}
