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

// A Derivation is content that a program generated, to be added to a derived classpath.
type Derivation struct {
	Name string
	// About is the full text that Name abbreviates, and is served as the file "about". Entries that were stored
	// with another About are dropped.
	About string
	// Paths are the files that the content was made from, if any. Sources is what [InspectClassPath] returned for them
	// before they were read.
	Paths   []string
	Sources []Source
	// Entries holds content by slash-separated path. No path may name a class or a jar, so that no JVM loads an
	// entry by accident and rom/ never shows one.
	Entries map[string][]byte
}

const (
	aboutEntry  = "about"
	derivedFile = "derived.jar"
)

// Derive adds entries to a derived classpath, replacing any with the same paths. It drops entries that were
// made from other Sources. It waits for other writers until ctx ends.
func (c *Cache) Derive(ctx context.Context, d Derivation) error {
	if err := CheckName(d.Name); err != nil {
		return err
	}
	for path := range d.Entries {
		if !isTreePath(path) || path == aboutEntry || hasJarExtension(path) || strings.HasSuffix(path, ".class") {
			return fmt.Errorf("%q cannot name a derived entry", path)
		}
	}
	if anyWithoutCtime(d.Sources) { // Without a ctime, nothing would show that the entries are outdated.
		return errors.New("its class path lies on a filesystem that keeps no ctime")
	}
	if len(d.Sources) == 0 {
		d.Sources = []Source{{}} // Every member needs a source, and an empty path never changes.
	}
	return c.update(ctx, func(t *tx) error { return t.derive(d) })
}

func (t *tx) derive(d Derivation) error {
	if AnyChanged(d.Sources) {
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
	changed, err := t.changedEntries(d.Entries, older)
	if err != nil || len(changed) == 0 { // JVMs that start together all send the same entries.
		return err
	}
	changed[aboutEntry] = inMemory([]byte(d.About))
	// Each member stays at least twice the size of the next newer one. That keeps the members few, and an entry
	// is rewritten only when its jar grows by half.
	for len(older) > 0 && older[0].Size < 2*changed.size() {
		if err := t.addUnchanged(changed, older[0]); err != nil {
			return err
		}
		older = older[1:]
	}

	l := loader{jarSplitter: jarSplitter{tx: t}, version: Version{Sources: d.Sources}}
	stored, err := l.putWritten(changed.write)
	if err != nil {
		return err
	}
	if err := l.addMember(&l.version.Members, derivedFile, stored, 0, ""); err != nil {
		return err
	}
	l.version.Members = append(l.version.Members, older...)
	p.Paths, p.Derived = d.Paths, true
	t.putCurrent(p, &l.version)
	return nil
}

// stillValid returns the members of p, newest first, unless d makes them outdated.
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

// changedEntries returns the entries that members lack or hold with other content.
func (t *tx) changedEntries(entries map[string][]byte, members []Member) (jarContents, error) {
	changed := jarContents{}
	for path, content := range entries {
		same, err := t.serves(members, path, content)
		if err != nil {
			return nil, err
		}
		if !same {
			changed[path] = inMemory(content)
		}
	}
	return changed, nil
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

// addUnchanged adds the entries of m to changed, except those that changed replaces.
func (t *tx) addUnchanged(changed jarContents, m Member) error {
	tree, err := t.Tree(m.Tree)
	if err != nil {
		return err
	}
	for i, e := range tree.Entries {
		if path := tree.Path(i); e.Kind == File && changed[path] == nil {
			changed[path] = io.NewSectionReader(lazyBlob{t.ReadView, e.Ref}, 0, e.Size)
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

// jarContents holds the entries of a jar that has yet to be written, by path.
type jarContents map[string]*io.SectionReader

// size returns about how large the jar will be.
func (c jarContents) size() (size int64) {
	const headers = 30 + 46 // An entry has a local and a central header, each followed by its name.
	for path, content := range c {
		size += headers + 2*int64(len(path)) + content.Size()
	}
	return size
}

func (c jarContents) write(w io.Writer) error {
	out := jar.NewWriter(w)
	for _, path := range slices.Sorted(maps.Keys(c)) {
		if err := out.Store(path, c[path]); err != nil {
			return err
		}
	}
	return out.Close()
}
