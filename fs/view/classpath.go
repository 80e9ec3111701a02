package view

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
)

// reloadTimeout bounds the wait for another writer when a link is followed.
const reloadTimeout = time.Minute

func (v View) classpath(p *cache.Classpath) Node {
	n := folder(v.id(kindClasspath, p.ID, 0), p.Name, p.Created, func() ([]Node, error) {
		var links []Node
		for i, name := range []string{"args", "classes", "classpath", "entries"} {
			links = append(links, v.currentLink(v.id(kindClasspath, p.ID, 1+i), p, name))
		}
		return links, nil
	})
	n.Volatile = true
	return n.with(&xattrSource{
		provenance: func(index *cache.OriginIndex) (provenance, error) {
			ver, err := v.ReadView.Versions().ByID(p.Version)
			if err != nil {
				return provenance{}, err
			}
			return provenance{cache.Origin{Version: ver}, index.Stale(ver)}, nil
		},
		identity: func() (identity, error) {
			ver, err := v.ReadView.Versions().ByID(p.Version)
			if err != nil {
				return identity{}, err
			}
			return identity{digest: ver.Digest}, nil
		},
	})
}

// currentLink returns a link into the current version. Following it is what
// keeps a classpath fresh: the kernel asks for the target every time.
func (v View) currentLink(id ID, p *cache.Classpath, name string) Node {
	into := func(version string) string { return "../../versions/" + version + "/" + name }
	n := link(id, name, p.Created, into(p.Name+"-"+cache.Digest{}.Short()))
	n.target = func(r Reader) (string, error) {
		again := v.checks.begin(p.ID)
		defer v.checks.end(p.ID)
		if r.IsServer && again { // the classpath is among its own sources
			last, err := v.ReadView.Versions().ByID(p.Version)
			if err != nil {
				return "", err
			}
			return into(last.Name), nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), reloadTimeout)
		defer cancel()
		current, err := v.cache.Current(ctx, p.Name)
		switch {
		case errors.Is(err, cache.ErrGone), errors.Is(err, cache.ErrNotFound):
			return into(p.Name + "-is-gone"), nil // dangling, and ls -l shows why
		case err != nil:
			return "", fmt.Errorf("reloading %s: %w", p.Name, err)
		}
		// Eviction goes by the last use. A read-only cache notes none.
		if dir, key := sidecar.Of(v.cache.Path()), sidecar.ClasspathKey(p.Name); time.Since(dir.LastUse(key)) > time.Second {
			_ = dir.NoteUse(key, 0)
		}
		if name == "args" {
			if a := v.archiveFor(r, current); a != nil {
				return "../../aot/" + a.Name + "/" + archivedArgs, nil
			}
		}
		return into(current.Name), nil
	}
	return n
}

// checks counts, for each classpath, the looks at its sources that are under way.
type checks struct {
	mu     sync.Mutex
	active map[cache.ID]int
}

// begin reports whether another check of the classpath is under way.
func (c *checks) begin(classpath cache.ID) (again bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active[classpath]++
	return c.active[classpath] > 1
}

func (c *checks) end(classpath cache.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.active[classpath]--; c.active[classpath] == 0 {
		delete(c.active, classpath)
	}
}
