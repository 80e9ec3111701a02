package view

import "classfs/cache"

// These parts of a jar follow its folder, which is part 0.
const (
	partJarFile = 1 + iota
	partJarInside
)

func (v View) jar(j *cache.Jar) Node {
	whole := &xattrSource{
		provenance: func(index *cache.OriginIndex) (provenance, error) {
			origin, stale := index.Best(index.OfTree(j.Tree))
			return provenance{origin, stale}, nil
		},
		identity: fixedIdentity(j.Digest),
	}
	return folder(v.id(kindJar, j.ID, 0), j.Name, j.Created, func() ([]Node, error) {
		return []Node{
			v.stored(v.id(kindJar, j.ID, partJarFile), j.File, j.Created, j.Content).with(whole),
			v.inside(j).root(j.File + "!"),
		}, nil
	}).with(whole)
}

func (v View) jarPart(j *cache.Jar, part int) (Node, error) {
	if part >= partJarInside {
		return v.inside(j).at(part - partJarInside)
	}
	return v.jar(j).part(v.id(kindJar, j.ID, part))
}

func (v View) inside(j *cache.Jar) listing {
	return listing{
		View: v, mtime: j.Created,
		id:      func(position int) ID { return v.id(kindJar, j.ID, partJarInside+position) },
		tree:    func() (*cache.Tree, error) { return v.ReadView.Tree(j.Tree) },
		origins: func(index *cache.OriginIndex, _ cache.Entry) []cache.Origin { return index.OfTree(j.Tree) },
		digest:  j.Digest,
	}
}
