package view

import (
	"path"
	"slices"

	"classfs/cache"
	"classfs/jar/argfile"
)

const datedFile = "dated.jsa"

func (v View) archive(a *cache.Archive) Node {
	id := func(part int) ID { return v.id(kindArchive, a.ID, part) }
	of := func(content cache.Content) *xattrSource {
		return &xattrSource{identity: fixedIdentity(content.Digest), provenance: func(index *cache.OriginIndex) (provenance, error) {
			// An archive of the JDK's classes alone has no version.
			ver, _ := v.ReadView.Versions().ByID(a.Version)
			return provenance{cache.Origin{Version: ver}, index.ArchiveStale(a)}, nil
		}}
	}
	args := func() []byte {
		image := path.Join(v.dir, a.Path())
		switch {
		case a.ChecksMtime.Blob != 0:
			image = path.Join(path.Dir(image), datedFile)
		case a.IgnoresMtime && len(a.Inputs) > 0, !a.HasImage(): // pulled: nothing would notice a changed jar
			return argfile.Format(a.Args)
		}
		return argfile.Format(slices.Concat([]string{a.Flag + image}, a.Args))
	}
	return folder(id(0), a.Name, a.Created, func() ([]Node, error) {
		nodes := []Node{
			text(id(1), "about", a.Created, func() []byte { return []byte(a.About) }).with(of(a.Image)),
			text(id(2), "args", a.Created, args).with(of(a.Image)),
			v.stored(id(3), a.File, a.Created, a.Image).with(of(a.Image)),
			v.stored(id(4), "classlist", a.Created, a.List).with(of(a.List)),
		}
		if a.ChecksMtime.Blob != 0 {
			nodes = append(nodes, v.stored(id(5), datedFile, a.Created, a.ChecksMtime).with(of(a.ChecksMtime)))
		}
		if ver, err := v.ReadView.Versions().ByID(a.Version); err == nil && v.isForMount(a) {
			nodes = append(nodes, text(id(6), archivedArgs, a.Created, func() []byte {
				return argfile.Format(append([]string{a.Flag + path.Join(v.dir, a.Path())}, v.versionArgs(ver)...))
			}).with(of(a.Image)))
		}
		return nodes, nil
	}).with(of(a.Image))
}
