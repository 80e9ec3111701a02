package cache

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// remoteScheme begins the source paths of a pulled version. No such file ever exists, so the version never goes
// stale.
const remoteScheme = "oci://"

// Import stores the jars at paths as a kept classpath that came from the
// reference ref. Unlike [Cache.Add] it follows no Class-Path, and forgets the paths.
func (c *Cache) Import(ctx context.Context, name, ref string, paths []string) (v *Version, err error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("a classpath needs at least one file")
	}
	err = c.update(ctx, func(t *tx) error {
		p, err := t.classpathFor(AddRequest{Name: name})
		if err != nil {
			return err
		}
		l := loader{jarSplitter: jarSplitter{tx: t}}
		v = &l.version
		for i, path := range paths {
			v.Sources = append(v.Sources, Source{Path: path})
			if err := l.loadJar(i); err != nil {
				return WithPath(filepath.Base(path), err)
			}
			v.Sources[i].Path = remoteScheme + ref + "/" + filepath.Base(path)
		}
		p.Paths, p.Keep, p.Derived, p.Pulled = []string{remoteScheme + ref}, true, false, v.Files()[0].Digest
		t.putCurrent(p, v)
		return nil
	})
	return v, err
}

// NameForPull returns the name for a classpath that was pushed to a repository under the name pushed. If
// another classpath has that name, it adds a hash of the repository: many classpaths are called app, and one
// must not supersede another.
func (s *ReadView) NameForPull(pushed, repository string) string {
	own := safeName(pushed + "-" + DigestOfStrings(repository).Short()[:8])
	if _, err := s.Classpaths().Named(own); err == nil {
		return own
	}
	p, err := s.Classpaths().Named(pushed)
	if errors.Is(err, ErrNotFound) || err == nil && p.isFrom(repository) {
		return pushed
	}
	return own
}

// isFrom reports whether p was pulled by any tag or digest of a repository.
func (p *Classpath) isFrom(repository string) bool {
	return slices.ContainsFunc(p.Paths, func(path string) bool {
		rest, ok := strings.CutPrefix(path, remoteScheme+repository)
		return ok && strings.IndexAny(rest, ":@") == 0
	})
}

// IsPulled reports whether v was stored by [Cache.Import].
func (v *Version) IsPulled() bool { return strings.HasPrefix(v.Sources[0].Path, remoteScheme) }

// Files returns the jars that v was made from, in order. A fat jar replaces the members that were taken from
// it.
func (v *Version) Files() []Member {
	files := slices.Concat(v.Origins, v.Members)
	slices.SortStableFunc(files, func(a, b Member) int { return a.Source - b.Source })
	return slices.CompactFunc(files, func(a, b Member) bool { return a.Source == b.Source })
}

// PulledVersion returns the current version of a classpath that was pulled as
// the fat jar with this digest.
func (s *ReadView) PulledVersion(fat Digest) (*Version, error) {
	p, err := s.Classpaths().under(pathBySources + fat.key())
	if err != nil {
		return nil, err
	}
	v, err := s.Versions().ByID(p.Version)
	if err == nil && (!v.IsPulled() || !v.IsOf(fat)) {
		return nil, ErrNotFound
	}
	return v, err
}

// ContentOf returns the jar, archive or class list with this digest.
func (s *ReadView) ContentOf(digest Digest) (Content, error) {
	id, err := s.find(byDigest + digest.key())
	if err != nil {
		return Content{}, err
	}
	content, _, err := s.Describe(id)
	return content, err
}
