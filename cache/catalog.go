package cache

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"

	"classfs/cache/codec"
)

// Object holds the fields that all named things in the cache have.
type Object struct {
	ID      ID
	Name    string // Name is one path element.
	Created int64  // Created is in seconds since 1970.
}

func (o *Object) code(c *codec.Coder) {
	codec.Int(c, &o.ID)
	c.String(&o.Name)
	codec.Int(c, &o.Created)
	c.Require(isElement(o.Name))
}

func (t *tx) newObject(name string) Object {
	return Object{ID: t.newID(), Name: name, Created: time.Now().Unix()}
}

// maxName leaves room for a digest within the 255 bytes of a file name.
const maxName = 200

// CheckName reports why a classpath or a VM cannot have this name.
func CheckName(name string) error {
	if name != safeName(name) {
		return fmt.Errorf("%q cannot be a name: it must be a file name of at most %d bytes, without ':', '!' or control characters", name, maxName)
	}
	return nil
}

// safeName changes name so that it can appear in a class path and in a jar: URL.
func safeName(name string) string {
	safe := []byte(name[max(len(name)-maxName, 0):]) // The end is kept for its extension.
	for i, b := range safe {
		if strings.IndexByte("/:!", b) >= 0 || b <= unicode.MaxASCII && unicode.IsControl(rune(b)) {
			safe[i] = '_'
		}
	}
	if name = string(safe); !isElement(name) || name == "*" {
		return "_"
	}
	return name
}

// A Table holds the named objects of one type.
type Table[T any] struct {
	s       *ReadView
	prefix  string
	layout  layout[T]
	decoded *lru.Cache[int64, *T]
}

// ByID returns the object with this ID.
func (t Table[T]) ByID(id ID) (*T, error) { return t.layout.load(t.s, id, t.decoded, nil) }

// Named returns the object with this name.
func (t Table[T]) Named(name string) (*T, error) { return t.under(t.prefix + name) }

func (t Table[T]) under(key string) (*T, error) {
	id, err := t.s.find(key)
	if err != nil {
		return nil, err
	}
	return t.ByID(id)
}

// List returns the name and ID of each object, sorted by name, from the index alone.
func (t Table[T]) List() ([]Object, error) {
	var objects []Object
	for row, err := range t.s.index.Scan(t.prefix, "") {
		if err != nil {
			return nil, err
		}
		objects = append(objects, Object{ID: parseID(row.Value), Name: row.Key[len(t.prefix):]})
	}
	return objects, nil
}

// All returns the objects, sorted by name.
func (t Table[T]) All() ([]*T, error) {
	list, err := t.List()
	all := make([]*T, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		all[i], err = t.ByID(list[i].ID)
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}

// put stores value, whose Object is o, and indexes it by its name.
func (t Table[T]) put(into *tx, o Object, value *T) {
	t.layout.store(into, o.ID, value)
	into.pending[t.prefix+o.Name] = o.ID.value()
}

// Jars holds each jar that was added or is a member of a version.
func (s *ReadView) Jars() Table[Jar] {
	return Table[Jar]{s, jarByName, layout[Jar]{kindJar, (*Jar).code}, nil}
}

// Versions holds the versions of all classpaths.
func (s *ReadView) Versions() Table[Version] {
	return Table[Version]{s, versionByName, layout[Version]{kindVersion, (*Version).code}, s.versions}
}

// Classpaths holds the classpaths.
func (s *ReadView) Classpaths() Table[Classpath] {
	return Table[Classpath]{s, pathByName, layout[Classpath]{kindClasspath, (*Classpath).code}, nil}
}

// Archives holds the class data archives, named by their keys.
func (s *ReadView) Archives() Table[Archive] {
	return Table[Archive]{s, archiveByKey, layout[Archive]{kindArchive, (*Archive).code}, nil}
}

// VMs holds the bundled VMs.
func (s *ReadView) VMs() Table[VM] {
	return Table[VM]{s, vmByName, layout[VM]{kindVM, (*VM).code}, nil}
}
