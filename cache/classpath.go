package cache

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"classfs/cache/codec"
)

// A Jar is a jar under a file name. Its own Name, STEM-DIGEST, is that of the
// folder that holds the file.
type Jar struct {
	Object
	File string
	Content
	Tree ID
}

func (j *Jar) code(c *codec.Coder) {
	j.Object.code(c)
	c.String(&j.File)
	c.Require(isElement(j.File))
	j.Content.code(c)
	codec.Int(c, &j.Tree)
}

// NameJar returns the names that a jar with this file name and digest gets.
func NameJar(file string, digest Digest) Jar {
	file = safeName(file)
	return Jar{Object: Object{Name: Stem(file) + "-" + digest.Short()}, File: file, Content: Content{Digest: digest}}
}

// Path returns where the jar lies below a mount or a folder of plain copies.
func (j *Jar) Path() string { return "jars/" + j.Name + "/" + j.File }

// Stem returns the name that a classpath takes from its first file.
func Stem(file string) string {
	base := path.Base(file)
	if namesJar(base) && len(base) > len(".jar") {
		base = strings.TrimSuffix(base, path.Ext(base))
	}
	return safeName(base)
}

// A Member is a jar of a version, and where it came from.
type Member struct {
	Jar
	Source int    // index in the version's Sources
	Within string // the way from there, such as "!/BOOT-INF/lib/x.jar"
}

// A Version is the content that a classpath had at some time. Only its Sources
// change, when they are found to have moved without a change of content.
type Version struct {
	Object
	Digest    Digest
	Classpath string
	Sources   []Source
	Members   []Member // the class path, in order
	Origins   []Member // the fat jars that members were taken from
	MainClass string
	Options   []string // JVM options that the main jar's manifest stands for
}

func (v *Version) code(c *codec.Coder) {
	v.Object.code(c)
	c.Fixed(v.Digest[:])
	c.String(&v.Classpath)
	codec.List(c, &v.Sources, (*Source).code)
	member := func(m *Member, c *codec.Coder) {
		m.code(c)
		codec.Int(c, &m.Source)
		c.Require(m.Source >= 0 && m.Source < len(v.Sources))
		c.String(&m.Within)
	}
	codec.List(c, &v.Members, member)
	c.Require(len(v.Members) > 0)
	codec.List(c, &v.Origins, member)
	c.String(&v.MainClass)
	c.Strings(&v.Options)
}

// ClassPath returns the members' paths below root.
func (v *Version) ClassPath(root string) []string {
	paths := make([]string, len(v.Members))
	for i := range v.Members {
		paths[i] = path.Join(root, v.Members[i].Path())
	}
	return paths
}

// A Classpath is a name for whatever some files hold now.
type Classpath struct {
	Object
	Paths   []string // absolute
	Keep    bool     // serve the last version when a path is gone
	Version ID
}

func (p *Classpath) code(c *codec.Coder) {
	p.Object.code(c)
	c.Strings(&p.Paths)
	c.Require(len(p.Paths) > 0)
	c.Bool(&p.Keep)
	codec.Int(c, &p.Version)
}

// Gone reports whether one of the classpath's files no longer exists.
func (p *Classpath) Gone() bool {
	for _, path := range p.Paths {
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			return true
		}
	}
	return false
}

// ErrGone reports a classpath that serves nothing because a source is missing.
var ErrGone = errors.New("its source is gone")

// Current returns the version of a classpath that its files hold now,
// reloading them first if they have moved.
func (c *Cache) Current(ctx context.Context, name string) (*Version, error) {
	s, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	p, err := s.Classpaths().Named(name)
	if err != nil {
		return nil, err
	}
	v, err := s.Versions().ByID(p.Version)
	switch {
	case err != nil || !AnyMoved(v.Sources):
		return v, err
	case !p.Gone():
		added, err := c.Add(ctx, AddRequest{Name: name, Paths: p.Paths, Keep: p.Keep})
		return added.Version, err
	case p.Keep:
		return v, nil
	}
	return nil, ErrGone
}
