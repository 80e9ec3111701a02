package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"classfs/jar"
)

// ErrOutdated reports content that was made from files that have changed since.
var ErrOutdated = errors.New("its class path has changed since it was read")

// A Derivation is content that a program made, to be added to a derived classpath.
type Derivation struct {
	Name string
	// About says in full what Name stands for, and is served as the file "about".
	// What the classpath held under another About is dropped.
	About string
	// Paths are the files that it was made from, if any, and Sources what
	// [Survey] found for them no later than they were read.
	Paths   []string
	Sources []Source
	// Entries holds content by slash-separated path. None may be named as a class
	// or a jar is, so that no JVM can load it unawares and rom/ never shows it.
	Entries map[string][]byte
}

const (
	aboutEntry  = "about"
	derivedFile = "derived.jar"
)

// Derive adds entries to a derived classpath, in the place of any with the same
// paths. What was made from other Sources is dropped. It waits for other writers
// until ctx ends.
func (c *Cache) Derive(ctx context.Context, d Derivation) error {
	if err := CheckName(d.Name); err != nil {
		return err
	}
	for path := range d.Entries {
		if !isTreePath(path) || path == aboutEntry || namesJar(path) || strings.HasSuffix(path, ".class") {
			return fmt.Errorf("%q cannot name a derived entry", path)
		}
	}
	if anyForgeable(d.Sources) { // nothing else would show that the entries are outdated
		return errors.New("its class path lies on a filesystem that keeps no ctime")
	}
	if len(d.Sources) == 0 {
		d.Sources = []Source{{}} // every member needs one, and a file with no path never appears
	}
	return c.update(ctx, func(t *tx) error { return t.derive(d) })
}

func (t *tx) derive(d Derivation) error {
	if AnyMoved(d.Sources) {
		return ErrOutdated
	}
	p, err := t.classpathFor(AddRequest{Name: d.Name})
	if err != nil {
		return err
	}
	older, err := t.stillValid(p, d)
	if err != nil {
		return err
	}
	news, err := t.newsOf(d.Entries, older)
	if err != nil || len(news) == 0 { // JVMs that start together all bring the same
		return err
	}
	news[aboutEntry] = sectionOf([]byte(d.About))
	// Each member stays twice the size of the one before it, so there are few,
	// and an entry is rewritten only when its jar grows by half.
	for len(older) > 0 && older[0].Size < 2*news.size() {
		if err := t.absorb(news, older[0]); err != nil {
			return err
		}
		older = older[1:]
	}

	l := loader{ingest: ingest{tx: t}, version: Version{Sources: d.Sources}}
	stored, err := l.putWritten(news.write)
	if err != nil {
		return err
	}
	if err := l.enrol(&l.version.Members, derivedFile, stored, 0, ""); err != nil {
		return err
	}
	l.version.Members = append(l.version.Members, older...)
	p.Paths, p.Derived = d.Paths, true
	t.putCurrent(p, &l.version)
	return nil
}

// stillValid returns the members of p, newest first, if d adds to them.
func (t *tx) stillValid(p *Classpath, d Derivation) ([]Member, error) {
	if p.Version == 0 {
		return nil, nil
	}
	if !p.Derived {
		return nil, fmt.Errorf("classpath %s exists and is not derived", p.Name)
	}
	v, err := t.Versions().ByID(p.Version)
	if err != nil || !slices.Equal(v.Sources, d.Sources) {
		return nil, err
	}
	if same, err := t.serves(v.Members, aboutEntry, []byte(d.About)); !same {
		return nil, err
	}
	return v.Members, nil
}

// newsOf returns those entries that members do not serve already.
func (t *tx) newsOf(entries map[string][]byte, members []Member) (contents, error) {
	news := contents{}
	for path, content := range entries {
		same, err := t.serves(members, path, content)
		if err != nil {
			return nil, err
		}
		if !same {
			news[path] = sectionOf(content)
		}
	}
	return news, nil
}

// serves reports whether the first of members to hold path has this content there.
func (t *tx) serves(members []Member, path string, content []byte) (bool, error) {
	for _, m := range members {
		tree, err := t.Tree(m.Tree)
		if err != nil {
			return false, err
		}
		if e, found := tree.Find(path); found {
			if e.Kind != File {
				return false, nil
			}
			held, err := t.ReadAll(e.Ref)
			return err == nil && bytes.Equal(held, content), err
		}
	}
	return false, nil
}

// absorb adds to news those entries of m that it does not replace.
func (t *tx) absorb(news contents, m Member) error {
	tree, err := t.Tree(m.Tree)
	if err != nil {
		return err
	}
	for i, e := range tree.Entries {
		if path := tree.Path(i); e.Kind == File && news[path] == nil {
			news[path] = io.NewSectionReader(lazyBlob{t.ReadView, e.Ref}, 0, e.Size)
		}
	}
	return nil
}

// A lazyBlob holds no content between reads, so a merge needs little memory.
type lazyBlob struct {
	s  *ReadView
	id ID
}

func (b lazyBlob) ReadAt(p []byte, offset int64) (int, error) {
	r, err := b.s.Open(b.id)
	if err != nil {
		return 0, err
	}
	return r.ReadAt(p, offset)
}

// contents is a jar to be, by path.
type contents map[string]*io.SectionReader

func sectionOf(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}

// size returns about how large the jar will be.
func (c contents) size() (size int64) {
	const headers = 30 + 46 // local and central, each followed by the name
	for path, content := range c {
		size += headers + 2*int64(len(path)) + content.Size()
	}
	return size
}

func (c contents) write(w io.Writer) error {
	out := jar.NewWriter(w)
	for _, path := range slices.Sorted(maps.Keys(c)) {
		if err := out.Store(path, c[path]); err != nil {
			return err
		}
	}
	return out.Close()
}
