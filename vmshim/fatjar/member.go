package fatjar

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"classfs/jar"
	"classfs/jar/boot"
)

// A member is a library of a fat jar, or the folder of its own classes.
type member struct {
	name    string     // of its entry in the fat jar
	library *jar.Entry // nil for the folder
	// read returns nil for a library that is left to the real loader.
	read func() *listing
}

// A listing holds a member's entries, whose header offsets count from base in the fat jar.
type listing struct {
	base    int64
	entries []*jar.Entry
	file    *jar.File // nil for the folder
}

func newMember(fat *jar.File, m boot.Member) member {
	if m.Entry == nil {
		return member{name: m.Path + "/", read: func() *listing { return &listing{entries: fat.Entries} }}
	}
	return member{name: m.Path, library: m.Entry, read: sync.OnceValue(func() *listing {
		raw, err := m.Entry.Raw()
		if err != nil || m.Entry.Deflated {
			return nil
		}
		file, err := jar.Open(raw, raw.Size())
		if err != nil || file.Irregular {
			return nil
		}
		_, base, _ := raw.Outer()
		return &listing{base, file.Entries, file}
	})}
}

// A kind says what a name stands for in a member. Index.java has the same values.
type kind uint16

const (
	stored kind = iota
	deflated
	folder
	// unsure marks a name that versions of Spring Boot resolve differently.
	unsure
)

// A resource is what a class loader finds in a member under one name.
type resource struct {
	name    string
	kind    kind
	entry   *jar.Entry
	version int // the release that it is for in a multi-release jar, or 0
}

// resources keeps an order, so that one jar always gives the same index.
type resources struct {
	list   []resource
	byName map[string]int
}

// resources returns what Spring Boot's loader finds in a member, or nil if only that can tell.
func (j *Jar) resources(m member) []resource {
	if all := j.resolve(m); all != nil {
		return all.list
	}
	return nil
}

func (j *Jar) resolve(m member) *resources {
	l := m.read()
	if l == nil {
		return nil
	}
	all := &resources{make([]resource, 0, len(l.entries)*9/8), make(map[string]int, len(l.entries))}
	versions := map[int][]*jar.Entry{}
	for _, e := range l.entries {
		name, inside := m.nameOf(e)
		if !inside {
			if j.mayShowMetaInf && strings.HasPrefix(e.Name, "META-INF/") {
				all.add(e.Name, resource{kind: unsure, entry: e})
			}
			continue
		}
		all.add(name, resource{kind: kindOf(e), entry: e})
		if version, _ := splitVersion(name); version >= baseVersion && version <= j.feature {
			versions[version] = append(versions[version], e)
		}
	}
	if len(versions) == 0 {
		return all
	}
	if l.file != nil {
		manifest, err := l.file.Manifest()
		if err != nil || l.file.ManifestEntry() != l.file.Lookup(jar.ManifestName) {
			return nil
		}
		if !manifest.Has("Multi-Release") { // Spring Boot takes any value for true
			return all
		}
	}
	for _, version := range slices.Sorted(maps.Keys(versions)) {
		hasFiles := slices.ContainsFunc(versions[version], func(e *jar.Entry) bool { return !e.IsDir() })
		agreed := j.readsVersions && m.library != nil && version > baseVersion && hasFiles
		for _, e := range versions[version] {
			name, _ := m.nameOf(e)
			all.addVersioned(name, resource{kind: kindOf(e), entry: e, version: version}, agreed)
		}
	}
	return all
}

// nameOf returns the name of an entry within the member.
func (m member) nameOf(e *jar.Entry) (name string, inside bool) {
	if m.library != nil {
		return e.Name, true
	}
	name, inside = strings.CutPrefix(e.Name, m.name)
	return name, inside && name != ""
}

func kindOf(e *jar.Entry) kind {
	switch {
	case e.IsDir():
		return folder
	case max(e.Size, e.RawSize) > math.MaxInt32, !e.Deflated && e.Size != e.RawSize:
		return unsure
	case e.Deflated:
		return deflated
	}
	return stored
}

// add enters a resource. A folder is found without its last slash too.
func (all *resources) add(name string, r resource) {
	all.put(name, r)
	if bare, isFolder := strings.CutSuffix(name, "/"); isFolder {
		all.put(bare, r)
	}
}

// put lets a later version win, and leaves other clashes to the real loader.
func (all *resources) put(name string, r resource) {
	r.name = name
	i, taken := all.byName[name]
	if !taken {
		all.byName[name], all.list = len(all.list), append(all.list, r)
		return
	}
	switch old := all.list[i]; {
	case old.kind == folder && r.entry.IsDir():
		return
	case old.kind == unsure, old.version == r.version, old.kind == folder, r.kind == folder:
		r.kind = unsure
	}
	all.list[i] = r
}

func (all *resources) addVersioned(name string, r resource, agreed bool) {
	if !agreed {
		r.kind = unsure
	}
	if _, name = splitVersion(name); name != "" && !strings.HasPrefix(name, "META-INF/") {
		all.add(name, r)
	}
}

// baseVersion is the release that a multi-release jar's plain entries are for.
const baseVersion = 8

// splitVersion returns 0 for a name that is not below a folder of META-INF/versions.
func splitVersion(name string) (version int, rest string) {
	if !jar.IsVersioned(name) {
		return 0, ""
	}
	parts := strings.SplitN(name, "/", 4)
	if version, _ = strconv.Atoi(parts[2]); len(parts) < 4 || strconv.Itoa(version) != parts[2] {
		return 0, ""
	}
	return version, parts[3]
}
