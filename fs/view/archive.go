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
	// Without the launcher, only HotSpot's own check keeps a JVM or its child from running old code.
	checked := path.Join(v.dir, a.Path())
	if a.UnpatchedImage.Blob != 0 {
		checked = path.Join(path.Dir(checked), datedFile)
	}
	args := func() []byte {
		if !checksJars(a) {
			return argfile.Format(a.Args)
		}
		return argfile.Format(slices.Concat([]string{a.Flag + checked}, a.Args))
	}
	return folder(id(0), a.Name, a.Created, func() ([]Node, error) {
		nodes := []Node{
			text(id(1), "about", a.Created, func() []byte { return []byte(a.About) }).with(of(a.Image)),
			text(id(2), "args", a.Created, args).with(of(a.Image)),
			v.stored(id(3), a.File, a.Created, a.Image).with(of(a.Image)),
			v.stored(id(4), "classlist", a.Created, a.List).with(of(a.List)),
		}
		if a.UnpatchedImage.Blob != 0 {
			nodes = append(nodes, v.stored(id(5), datedFile, a.Created, a.UnpatchedImage).with(of(a.UnpatchedImage)))
		}
		if ver, err := v.ReadView.Versions().ByID(a.Version); err == nil && v.isForMount(a) {
			nodes = append(nodes, text(id(6), archivedArgs, a.Created, func() []byte {
				return argfile.Format(append([]string{a.Flag + checked}, v.versionArgs(ver)...))
			}).with(of(a.Image)))
		}
		return nodes, nil
	}).with(of(a.Image))
}

// checksJars reports whether an archive has an image in which HotSpot checks its jars. One that was pulled may not.
func checksJars(a *cache.Archive) bool {
	return a.HasImage() && (a.UnpatchedImage.Blob != 0 || !a.IgnoresMtime || len(a.Inputs) == 0)
}
