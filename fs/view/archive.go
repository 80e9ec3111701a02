package view

import (
	"path"
	"slices"

	"classfs/cache"
	"classfs/jar/argfile"
)

func (v View) archive(a *cache.Archive) Node {
	id := func(part int) ID { return v.id(kindArchive, a.ID, part) }
	of := func(content cache.Content) *facts {
		return &facts{identity: known(content.Digest), provenance: func(census *cache.Census) (provenance, error) {
			// An archive of the JDK's classes alone has no version.
			ver, _ := v.Snapshot.Versions().ByID(a.Version)
			return provenance{cache.Origin{Version: ver}, census.ArchiveStale(a)}, nil
		}}
	}
	args := func() []byte {
		return argfile.Format(slices.Concat([]string{a.Flag + path.Join(v.dir, a.Path())}, a.Args))
	}
	return folder(id(0), a.Name, a.Created, func() ([]Node, error) {
		return []Node{
			text(id(1), "about", a.Created, func() []byte { return []byte(a.About) }).with(of(a.Image)),
			text(id(2), "args", a.Created, args).with(of(a.Image)),
			v.stored(id(3), a.File, a.Created, a.Image).with(of(a.Image)),
			v.stored(id(4), "classlist", a.Created, a.List).with(of(a.List)),
		}, nil
	}).with(of(a.Image))
}
