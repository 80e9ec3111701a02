package cache

import (
	"slices"

	"classfs/cache/internal/store"
)

// refsOf returns the objects that an object refers to.
func (k *KeepSet) refsOf(id ID, kind store.Kind) (ids []ID, err error) {
	switch kind {
	case kindBlob:
		return refs(k.s.blob(id))
	case kindTree:
		return refs(k.s.Tree(id))
	case kindJar:
		return refs(k.s.Jars().ByID(id))
	case kindVersion:
		return refs(k.s.Versions().ByID(id))
	case kindClasspath:
		return refs(k.s.Classpaths().ByID(id))
	case kindArchive:
		return refs(k.s.Archives().ByID(id))
	case kindVM:
		return refs(k.s.VMs().ByID(id))
	}
	return nil, nil
}

func refs[T interface{ refs() []ID }](object T, err error) ([]ID, error) {
	if err != nil {
		return nil, err
	}
	return object.refs(), nil
}

func (b *blob) refs() (ids []ID) {
	for _, e := range b.extents {
		ids = append(ids, e.blob)
	}
	return ids
}

func (t *Tree) refs() (ids []ID) {
	for _, e := range t.Entries {
		ids = append(ids, e.Ref)
	}
	return ids
}

func (v *Version) refs() (ids []ID) {
	for _, m := range slices.Concat(v.Members, v.Origins) {
		ids = append(ids, m.ID)
	}
	return ids
}

func (j *Jar) refs() []ID       { return []ID{j.Blob, j.Tree} }
func (p *Classpath) refs() []ID { return []ID{p.Version} }
func (a *Archive) refs() []ID {
	return []ID{a.Image.Blob, a.List.Blob, a.Version, a.UnpatchedImage.Blob}
}
func (vm *VM) refs() []ID { return []ID{vm.Tree} }
