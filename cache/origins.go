package cache

import (
	"slices"
	"sync"
	"time"
)

// An Origin is a place where a version found some content.
type Origin struct {
	Version *Version
	Source  int    // index in the version's Sources
	Within  string // the way from there, such as "!/BOOT-INF/lib/x.jar"
}

// Origin returns where a member of v came from.
func (v *Version) Origin(m Member) Origin { return Origin{v, m.Source, m.Within} }

// String returns the origin as the user knows it: /srv/app.jar!/BOOT-INF/lib/x.jar.
func (o Origin) String() string { return o.Version.Sources[o.Source].Path + o.Within }

// Modified returns the source's mtime, as recorded.
func (o Origin) Modified() time.Time { return time.Unix(0, o.Version.Sources[o.Source].Stamp.Mtime) }

// A OriginIndex knows which versions hold each jar and class. Staleness is derived
// from it and from the sources as they are now, and is never stored: so it shows
// at once, and costs no write.
type OriginIndex struct {
	s       *ReadView
	current map[ID]bool     // versions that a classpath points to
	origins map[ID][]Origin // by tree
	// The trees that hold a class. Most have one, so the rest are kept apart.
	firstHolder map[ID]ID
	moreHolders map[ID][]ID

	mu       sync.Mutex
	verdicts map[ID]verdict
}

type verdict struct {
	moved bool
	until time.Time
}

// OriginIndex reads all trees when it is first called.
func (s *ReadView) OriginIndex() (*OriginIndex, error) { return s.census() }

func (s *ReadView) takeCensus() (*OriginIndex, error) {
	c := &OriginIndex{
		s: s, current: map[ID]bool{}, origins: map[ID][]Origin{},
		firstHolder: map[ID]ID{}, moreHolders: map[ID][]ID{}, verdicts: map[ID]verdict{},
	}
	classpaths, err := s.Classpaths().All()
	if err != nil {
		return nil, err
	}
	for _, p := range classpaths {
		c.current[p.Version] = true
	}
	versions, err := s.Versions().All()
	if err != nil {
		return nil, err
	}
	nests := map[ID][]Entry{}
	for _, v := range versions {
		// Members first: they name a class's place more exactly than their fat jar.
		for _, m := range slices.Concat(v.Members, v.Origins) {
			if err := c.count(m.Tree, v.Origin(m), nests, 0); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// count notes a tree and those nested in it. It reads each tree once, keeping
// its nested entries, named by their paths, in nests.
func (c *OriginIndex) count(id ID, from Origin, nests map[ID][]Entry, depth int) error {
	seen := c.origins[id]
	if len(seen) > 0 && seen[len(seen)-1].Version == from.Version || depth > maxDepth {
		return nil
	}
	c.origins[id] = append(seen, from)
	if len(seen) == 0 {
		tree, err := c.s.Tree(id)
		if err != nil {
			return err
		}
		for i, e := range tree.Entries {
			switch e.Kind {
			case Class:
				c.hold(e.Ref, id)
			case Nested:
				e.Name = tree.nestedPath(i)
				nests[id] = append(nests[id], e)
			}
		}
	}
	for _, e := range nests[id] {
		inner := Origin{from.Version, from.Source, from.Within + "!/" + e.Name}
		if err := c.count(e.Ref, inner, nests, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *OriginIndex) hold(class, tree ID) {
	if c.firstHolder[class] == 0 {
		c.firstHolder[class] = tree
	} else {
		c.moreHolders[class] = append(c.moreHolders[class], tree)
	}
}

// OfTree returns the places where the jar with this tree was found.
func (c *OriginIndex) OfTree(tree ID) []Origin { return c.origins[tree] }

// OfClass returns the places where a ROM class was found.
func (c *OriginIndex) OfClass(class ID) []Origin {
	origins := slices.Clone(c.origins[c.firstHolder[class]])
	for _, tree := range c.moreHolders[class] {
		origins = append(origins, c.origins[tree]...)
	}
	return origins
}

// Current reports whether v is the last that its classpath was seen to hold.
func (c *OriginIndex) Current(v *Version) bool { return c.current[v.ID] }

// Stale reports whether v is superseded, or one of its sources has moved.
func (c *OriginIndex) Stale(v *Version) bool {
	if !c.Current(v) {
		return true
	}
	files := len(v.Sources)
	for _, source := range v.Sources {
		files += source.Files
	}
	if files <= 1000 {
		return AnyMoved(v.Sources)
	}
	// Asking about each class of a large folder must not walk the folder each
	// time, so a verdict stands for ten times as long as it took.
	c.mu.Lock()
	defer c.mu.Unlock()
	if start := time.Now(); start.After(c.verdicts[v.ID].until) {
		moved := AnyMoved(v.Sources)
		c.verdicts[v.ID] = verdict{moved, start.Add(10 * time.Since(start))}
	}
	return c.verdicts[v.ID].moved
}

// Best returns the origin that speaks for content found in all of origins: a
// fresh one if there is any, else a current one. The content is stale if that is.
func (c *OriginIndex) Best(origins []Origin) (best Origin, stale bool) {
	for _, o := range origins {
		if !c.Stale(o.Version) {
			return o, false
		}
		if best.Version == nil || c.Current(o.Version) && !c.Current(best.Version) {
			best = o
		}
	}
	return best, true
}

// ArchiveStale reports whether a is superseded or no longer fits its files.
func (c *OriginIndex) ArchiveStale(a *Archive) bool {
	if latest, _ := c.s.find(archiveBySpec + a.SpecKey); latest != a.ID {
		return true
	}
	if a.Version != 0 {
		if v, err := c.s.Versions().ByID(a.Version); err != nil || c.Stale(v) {
			return true
		}
	}
	return a.InputsMoved()
}

// StaleClasses returns a test for whether no fresh version holds a class. It
// looks at the sources once, now.
func (c *OriginIndex) StaleClasses() func(class ID) bool {
	stale := map[*Version]bool{}
	freshTrees := map[ID]bool{}
	for tree, origins := range c.origins {
		for _, o := range origins {
			if _, known := stale[o.Version]; !known {
				stale[o.Version] = c.Stale(o.Version)
			}
			freshTrees[tree] = freshTrees[tree] || !stale[o.Version]
		}
	}
	fresh := func(tree ID) bool { return freshTrees[tree] }
	return func(class ID) bool {
		return !fresh(c.firstHolder[class]) && !slices.ContainsFunc(c.moreHolders[class], fresh)
	}
}
