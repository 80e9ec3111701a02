package cache

import (
	"slices"
	"sync"
	"time"
)

// An Origin is a place where a version found some content.
type Origin struct {
	Version *Version
	Source  int    // Source is an index into the version's Sources.
	Within  string // Within is the path inside the source, such as "!/BOOT-INF/lib/x.jar".
}

// Origin returns where a member of v came from.
func (v *Version) Origin(m Member) Origin { return Origin{v, m.Source, m.Within} }

// String returns the origin as the user knows it: /srv/app.jar!/BOOT-INF/lib/x.jar.
func (o Origin) String() string { return o.Version.Sources[o.Source].Path + o.Within }

// Modified returns the source's mtime, as recorded.
func (o Origin) Modified() time.Time { return time.Unix(0, o.Version.Sources[o.Source].Stamp.Mtime) }

// An OriginIndex knows which versions hold each jar and class. Staleness is computed from it and from the
// sources as they are now. It is never stored, so it shows at once and costs no write.
type OriginIndex struct {
	s       *ReadView
	current map[ID]bool     // current holds the versions that a classpath points to.
	origins map[ID][]Origin // origins is keyed by tree.
	// These map a class to the trees that hold it. Most classes have one, so two maps save memory.
	firstHolder map[ID]ID
	moreHolders map[ID][]ID

	mu          sync.Mutex
	staleChecks map[ID]staleCheck
}

type staleCheck struct {
	changed bool
	until   time.Time
}

// OriginIndex returns the view's origin index. The first call reads all trees to build it.
func (s *ReadView) OriginIndex() (*OriginIndex, error) { return s.originIndex() }

func (s *ReadView) buildOriginIndex() (*OriginIndex, error) {
	c := &OriginIndex{
		s: s, current: map[ID]bool{}, origins: map[ID][]Origin{},
		firstHolder: map[ID]ID{}, moreHolders: map[ID][]ID{}, staleChecks: map[ID]staleCheck{},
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
		// Members come first, because they name a class's place more exactly than their fat jar does.
		for _, m := range slices.Concat(v.Members, v.Origins) {
			if err := c.addTree(m.Tree, v.Origin(m), nests, 0); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// addTree records a tree and the trees nested in it. It reads each tree once, and remembers its nested entries,
// named by their paths, in nests.
func (c *OriginIndex) addTree(id ID, from Origin, nests map[ID][]Entry, depth int) error {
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
				c.addHolder(e.Ref, id)
			case Nested:
				e.Name = tree.nestedPath(i)
				nests[id] = append(nests[id], e)
			}
		}
	}
	for _, e := range nests[id] {
		inner := Origin{from.Version, from.Source, from.Within + "!/" + e.Name}
		if err := c.addTree(e.Ref, inner, nests, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *OriginIndex) addHolder(class, tree ID) {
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

// Current reports whether v is the latest stored version of its classpath.
func (c *OriginIndex) Current(v *Version) bool { return c.current[v.ID] }

// Stale reports whether v is superseded, or one of its sources has changed.
func (c *OriginIndex) Stale(v *Version) bool {
	if !c.Current(v) {
		return true
	}
	files := len(v.Sources)
	for _, source := range v.Sources {
		files += source.Files
	}
	if files <= 1000 {
		return AnyChanged(v.Sources)
	}
	// Asking about each class of a large folder must not walk the folder each time, so a result is reused for
	// ten times as long as it took to compute.
	c.mu.Lock()
	defer c.mu.Unlock()
	if start := time.Now(); start.After(c.staleChecks[v.ID].until) {
		changed := AnyChanged(v.Sources)
		c.staleChecks[v.ID] = staleCheck{changed, start.Add(10 * time.Since(start))}
	}
	return c.staleChecks[v.ID].changed
}

// Best picks the origin to report for content that was found in several: a fresh one if there is any, or else a
// current one. The content is stale if no origin is fresh.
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
	return a.InputsChanged()
}

// StaleClasses returns a function that reports whether no fresh version holds a class. It checks the sources
// only once, during this call.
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
