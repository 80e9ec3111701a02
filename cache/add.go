package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An AddRequest asks for jars, fat jars, wars and folders to be stored as one classpath.
type AddRequest struct {
	// Name names the classpath. An existing classpath gets a new version. If Name is empty, Add uses the
	// classpath that has these Paths, or else makes a free name from the first path.
	Name  string
	Paths []string
	// Keep makes the cache serve the classpath even after its files are deleted.
	Keep bool
	// Memory, if set, makes Add fail rather than use more than about that many bytes.
	Memory int64
	// Progress, if set, is called with the number of source bytes that are stored so far.
	Progress func(done, total int64)

	// reload makes Add read Paths and Keep from the stored classpath once it holds the lock, so that it does
	// not undo a concurrent Add.
	reload bool
}

// Added is the outcome of [Cache.Add].
type Added struct {
	Version    *Version
	NewClasses int   // NewClasses counts the ROM classes that the cache did not have.
	NewBytes   int64 // NewBytes is how much the file grew.
}

// Add stores a classpath and syncs it to disk. If it fails, the cache is unchanged. It waits for other writers
// until ctx ends.
func (c *Cache) Add(ctx context.Context, req AddRequest) (Added, error) {
	if len(req.Paths) == 0 {
		return Added{}, errors.New("a classpath needs at least one file")
	}
	if req.Name != "" {
		if err := CheckName(req.Name); err != nil {
			return Added{}, err
		}
	}
	req.Paths = slices.Clone(req.Paths)
	for i, path := range req.Paths {
		req.Paths[i] = Absolute(path)
		if !req.reload && holdsMount(req.Paths[i]) {
			return Added{}, WithPath(req.Paths[i], errHoldsMount)
		}
	}
	for attempt := 1; ; attempt++ {
		var added Added
		var done *tx
		err := c.update(ctx, func(t *tx) (err error) {
			done = t
			added, err = t.add(req)
			return err
		})
		if err == nil {
			added.NewBytes = done.w.End() - done.Size()
			return added, nil
		}
		if !errors.Is(err, errChanging) || attempt == 3 {
			return Added{}, err
		}
	}
}

func (t *tx) add(req AddRequest) (Added, error) {
	p, err := t.classpathFor(req)
	if err != nil {
		return Added{}, err
	}
	if req.reload {
		if p.Version == 0 || p.Derived {
			return Added{}, ErrGone
		}
		req.Paths, req.Keep = p.Paths, p.Keep
	}
	keep := req.Keep || req.Name == "" && p.Keep
	if slices.Equal(p.Paths, req.Paths) && p.Keep == keep && !p.Derived {
		// Many processes may wait to reload one classpath, and only the first has work to do.
		v, err := t.Versions().ByID(p.Version)
		if err == nil && (req.reload || !anyWithoutCtime(v.Sources)) && !v.outdated() {
			return Added{Version: v}, nil
		}
	}

	l := loader{jarSplitter: jarSplitter{tx: t, maxEntries: req.Memory / entryMemory}}
	v, err := l.load(req.Paths, req.Progress)
	if err != nil {
		return Added{}, err
	}
	p.Paths, p.Keep, p.Derived = req.Paths, keep, false
	t.putCurrent(p, v)
	return Added{Version: v, NewClasses: l.newClasses}, nil
}

// putCurrent names and stores v, and makes it the current version of p.
func (t *tx) putCurrent(p *Classpath, v *Version) {
	v.Classpath, v.Digest = p.Name, v.digest()
	name := p.Name + "-" + v.Digest.Short()
	if same, err := t.Versions().Named(name); err == nil {
		v.Object = same.Object
	} else {
		v.Object = t.newObject(name)
	}
	t.Versions().put(t, v.Object, v)
	p.Version = v.ID
	t.Classpaths().layout.store(t, p.ID, p)
	t.indexClasspath(p)
}

func (t *tx) indexClasspath(p *Classpath) {
	t.pending[pathByName+p.Name] = p.ID.value()
	if !p.Derived {
		t.pending[sourcesKey(p.Paths)] = p.ID.value()
	}
	if p.Pulled != (Digest{}) {
		t.pending[pathBySources+p.Pulled.key()] = p.ID.value()
	}
}

func sourcesKey(paths []string) string { return pathBySources + DigestOfStrings(paths...).key() }

// classpathFor returns the classpath that req means, which may be a new one.
func (t *tx) classpathFor(req AddRequest) (*Classpath, error) {
	if req.Name == "" {
		if p, err := t.Classpaths().under(sourcesKey(req.Paths)); err == nil && slices.Equal(p.Paths, req.Paths) {
			return p, nil
		}
	}
	for n := 1; ; n++ {
		name := req.Name
		if name == "" {
			name = numbered(Stem(req.Paths[0]), n)
		}
		p, err := t.Classpaths().Named(name)
		switch {
		case errors.Is(err, ErrNotFound):
			return &Classpath{Object: t.newObject(name)}, nil
		case err != nil:
			return nil, fmt.Errorf("classpath %s: %w", name, err)
		case req.Name != "":
			return p, nil
		}
	}
}

// numbered returns stem, then stem-2, stem-3 and so on.
func numbered(stem string, n int) string {
	if n == 1 {
		return stem
	}
	return safeName(stem + "-" + strconv.Itoa(n))
}

// digest hashes everything that a JVM can see of a version. It leaves out the paths and times of the sources.
func (v *Version) digest() Digest {
	parts := []string{v.MainClass, strings.Join(v.Options, "\n"), strconv.Itoa(len(v.Members))}
	for _, m := range slices.Concat(v.Members, v.Origins) {
		parts = append(parts, m.File, m.Digest.String())
	}
	return DigestOfStrings(parts...)
}
