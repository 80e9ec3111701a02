package view

import (
	"fmt"
	"strconv"
	"strings"

	"classfs/cache"
	"classfs/jar/argfile"
)

// The parts of a version, after its folder.
const (
	partArgs = 1 + iota
	partClasspath
	partEntries
	partFirstEntry
)

func (v View) version(ver *cache.Version) Node {
	id := func(part int) ID { return v.id(kindVersion, ver.ID, part) }
	whole := &xattrSource{
		provenance: func(index *cache.OriginIndex) (provenance, error) {
			return provenance{cache.Origin{Version: ver}, index.Stale(ver)}, nil
		},
		identity: fixedIdentity(ver.Digest),
	}
	classPath := func() string { return strings.Join(ver.ClassPath(v.dir), ":") }
	args := func() []byte { return argfile.Format(v.versionArgs(ver)) }
	return folder(id(0), ver.Name, ver.Created, func() ([]Node, error) {
		return []Node{
			text(id(partArgs), "args", ver.Created, args).with(whole),
			v.merged(ver).root("classes"),
			text(id(partClasspath), "classpath", ver.Created, func() []byte { return []byte(classPath() + "\n") }).with(whole),
			v.entries(ver).with(whole),
		}, nil
	}).with(whole)
}

func (v View) versionPart(ver *cache.Version, part int) (Node, error) {
	if i := part - partFirstEntry; i >= 0 && i < len(ver.Members) {
		return v.entryLink(ver, i), nil
	}
	return v.version(ver).part(v.id(kindVersion, ver.ID, part))
}

func (v View) entries(ver *cache.Version) Node {
	return folder(v.id(kindVersion, ver.ID, partEntries), "entries", ver.Created, func() ([]Node, error) {
		links := make([]Node, len(ver.Members))
		for i := range links {
			links[i] = v.entryLink(ver, i)
		}
		return links, nil
	})
}

// entryLink numbers the members with as many digits as keep them sorted.
func (v View) entryLink(ver *cache.Version, i int) Node {
	m := &ver.Members[i]
	digits := max(3, len(strconv.Itoa(len(ver.Members)-1)))
	name := fmt.Sprintf("%0*d-%s", digits, i, m.File)
	return link(v.id(kindVersion, ver.ID, partFirstEntry+i), name, ver.Created, "../../../"+m.Path())
}

func (v View) merged(ver *cache.Version) listing {
	return listing{
		View: v, mtime: ver.Created,
		id:   func(position int) ID { return v.id(kindMerged, ver.ID, position) },
		tree: func() (*cache.Tree, error) { return v.ReadView.Merged(ver) },
		origins: func(_ *cache.OriginIndex, e cache.Entry) []cache.Origin {
			return []cache.Origin{ver.Origin(ver.Members[e.Member])}
		},
		digest: ver.Digest,
	}
}
