package cache

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"classfs/cache/codec"
)

// A Jar is a stored jar with a file name. Its Name, STEM-DIGEST, names the folder that holds the file.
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

// NameJar returns the jar with this file name and digest. If the cache does not hold it, the result has the ID
// 0 and the names that it would get.
func (s *ReadView) NameJar(file string, digest Digest) (Jar, error) {
	file = safeName(file)
	// Two files can have one stem and one digest, such as app.jar and its copy, app.
	for name := Stem(file) + "-" + digest.Short(); ; name = "_" + name {
		j, err := s.Jars().Named(name)
		switch {
		case errors.Is(err, ErrNotFound):
			return Jar{Object: Object{Name: name}, File: file, Content: Content{Digest: digest}}, nil
		case err != nil:
			return Jar{}, err
		case j.File == file && j.Digest == digest:
			return *j, nil
		}
	}
}

// Path returns where the jar lies below a mount or a folder of plain copies.
func (j *Jar) Path() string { return "jars/" + j.Name + "/" + j.File }

// Stem returns the name that a classpath takes from its first file.
func Stem(file string) string {
	base := path.Base(file)
	if hasJarExtension(base) && len(base) > len(".jar") {
		base = strings.TrimSuffix(base, path.Ext(base))
	}
	return safeName(base)
}

// A Member is a jar of a version, and where it came from.
type Member struct {
	Jar
	Source int    // Source is an index into the version's Sources.
	Within string // Within is the path inside the source, such as "!/BOOT-INF/lib/x.jar".
}

// A Version is the content that a classpath had at some time. Only its Sources change, when the files get new
// stamps but keep their content.
type Version struct {
	Object
	Digest    Digest
	Classpath string
	Sources   []Source
	Members   []Member // Members is the class path, in order.
	Origins   []Member // Origins are the fat jars that members were taken from.
	MainClass string
	Options   []string // Options are the JVM options that replace the main jar's Add-Opens and the like.
}

func (v *Version) code(c *codec.Coder) {
	v.Object.code(c)
	c.Fixed(v.Digest[:])
	c.String(&v.Classpath)
	codec.List(c, &v.Sources, (*Source).Code)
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

// IsOf reports whether v is the flattened form of the fat jar with this digest.
func (v *Version) IsOf(fat Digest) bool { return len(v.Origins) == 1 && v.Origins[0].Digest == fat }

// A Classpath is a name for whatever some files hold now.
type Classpath struct {
	Object
	Paths   []string // Paths are absolute.
	Keep    bool     // Keep makes the cache serve the last version after a path is deleted.
	Version ID
	// Derived marks content that a program generated, from Paths if there are any. The cache cannot reload it.
	Derived bool
	// Pulled is the digest of the first file that came from a registry, or zero.
	Pulled Digest
}

func (p *Classpath) code(c *codec.Coder) {
	p.Object.code(c)
	c.Strings(&p.Paths)
	c.Bool(&p.Keep)
	codec.Int(c, &p.Version)
	c.Bool(&p.Derived)
	c.Fixed(p.Pulled[:])
	c.Require(len(p.Paths) > 0 || p.Derived)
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

// ErrGone reports a classpath whose source is missing, or a derived classpath whose source has changed.
var ErrGone = errors.New("its source is gone")

// Current returns the version that a classpath's files hold now. It reloads them first if they have changed.
func (c *Cache) Current(ctx context.Context, name string) (*Version, error) {
	s, err := c.ReadView()
	if err != nil {
		return nil, err
	}
	p, err := s.Classpaths().Named(name)
	if err != nil {
		return nil, err
	}
	v, err := s.Versions().ByID(p.Version)
	switch {
	case err != nil, p.Derived && !AnyChanged(v.Sources):
		return v, err
	case p.Derived:
	case !v.outdated():
		return v, nil
	case !p.Gone():
		added, err := c.Add(ctx, AddRequest{Name: name, Paths: p.Paths, reload: true})
		return added.Version, err
	case p.Keep:
		return v, nil
	}
	return nil, ErrGone
}
