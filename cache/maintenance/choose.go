package maintenance

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
)

// A chooser decides what one collection keeps.
type chooser struct {
	*cache.Sieve
	dir    sidecar.Dir
	usage  usage
	remove func(cache.ID) bool
	vault  snapstore.Store

	snapshots []string // all that there were

	versions map[cache.ID]*cache.Version
	owners   map[cache.ID]cache.ID // by current version, its classpath
	sizes    map[string]int64      // of the folders of plain copies, once asked for
	copies   map[string]bool       // folders whose plain copies stay
	copySize int64
}

const unlimited = math.MaxInt64

// choose keeps what must stay, and then what is fresh, most recently used
// first, for as long as there is room.
func (c *chooser) choose(req Request) {
	c.versions, c.copies = map[cache.ID]*cache.Version{}, map[string]bool{}
	for _, v := range c.Versions {
		c.versions[v.ID] = v
	}
	c.owners, c.sizes = map[cache.ID]cache.ID{}, map[string]int64{}
	for _, p := range c.Classpaths {
		if !c.remove(p.ID) {
			c.owners[p.Version] = p.ID
		}
	}
	for folder := range c.usage.folders {
		if !isPrivate(folder) { // a JVM does not need the snapshot that it came from
			c.keepCopies(folder)
		}
	}
	for _, pinned := range c.pinned() {
		c.keep(pinned, unlimited)
	}
	c.snapshots = c.vault.Names()
	snapshots := c.snapshotUnits(req)
	if req.OnlyRepair {
		for _, u := range snapshots {
			c.keep(u, unlimited)
		}
		c.keepAll()
		return
	}
	need := req.Need
	// The latest alone may pass the soft limit; else it would be built and
	// dropped in turns. The rest leave a margin, so that this is seldom needed.
	limit := c.Limits.Hard - need
	for _, u := range c.wanted(snapshots) {
		if c.keep(u, limit) {
			limit = min(c.Limits.Soft/10*9, c.Limits.Hard-need)
		}
	}
}

// keepAll keeps all but what is to be removed, and what exists only for its sake.
func (c *chooser) keepAll() {
	removed := map[string]bool{}
	for _, p := range c.Classpaths {
		if removed[p.Name] = c.remove(p.ID); !removed[p.Name] {
			c.keep(c.classpathUnit(p), unlimited)
		}
	}
	for _, v := range c.Versions {
		if !removed[v.Classpath] {
			c.keep(c.versionUnit(v.ID), unlimited)
		}
	}
	for _, a := range c.Archives {
		if !c.remove(a.ID) && (a.Version == 0 || c.Kept(a.Version)) {
			c.keep(c.archiveUnit(a), unlimited)
		}
	}
}

// A unit is kept or dropped as a whole.
type unit struct {
	ids     []cache.ID
	folders []string // that its plain copies would lie in
	used    time.Time
}

func (c *chooser) versionUnit(id cache.ID) unit {
	u := unit{ids: []cache.ID{id}}
	if v := c.versions[id]; v != nil {
		u.used = time.Unix(v.Created, 0)
		for _, m := range v.Members {
			u.folders = append(u.folders, "jars/"+m.Name)
		}
	}
	return u
}

func (c *chooser) classpathUnit(p *cache.Classpath) unit {
	u := c.versionUnit(p.Version)
	u.ids = []cache.ID{p.ID}
	u.used = latest(u.used, c.dir.LastUse(sidecar.ClasspathKey(p.Name)))
	return u
}

// archiveUnit includes the classpath, without which its version would be stale.
func (c *chooser) archiveUnit(a *cache.Archive) unit {
	u := c.versionUnit(a.Version)
	u.ids, u.folders = []cache.ID{a.ID}, append(u.folders, "aot/"+a.Name, sidecar.ROMFolder(a))
	if owner, ok := c.owners[a.Version]; ok {
		u.ids = append(u.ids, owner)
	}
	u.used = latest(time.Unix(a.Created, 0), c.dir.LastUse(a.SpecKey))
	return u
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (c *chooser) sizeOf(folder string) int64 {
	if _, known := c.sizes[folder]; !known {
		c.sizes[folder] = cache.FolderSize(c.dir.Path(folder))
	}
	return c.sizes[folder]
}

// pinned returns what is in use, and what could not be made again.
func (c *chooser) pinned() []unit {
	var units []unit
	for _, vm := range c.VMs {
		if !c.remove(vm.ID) || c.usage.folders[vm.Path()] != "" {
			units = append(units, unit{ids: []cache.ID{vm.ID}, folders: []string{vm.Path()}})
		}
	}
	for _, p := range c.Classpaths {
		if v := c.versions[p.Version]; !c.remove(p.ID) && (p.Keep || v != nil && c.usage.userOf(v) != "") {
			units = append(units, c.classpathUnit(p))
		}
	}
	for _, v := range c.Versions {
		if c.usage.userOf(v) != "" {
			units = append(units, c.versionUnit(v.ID))
		}
	}
	for _, a := range c.Archives {
		if c.usage.folders["aot/"+a.Name] != "" {
			units = append(units, c.archiveUnit(a))
		}
	}
	return units
}

// wanted returns what is worth keeping beside units, all in the order of its worth.
func (c *chooser) wanted(units []unit) []unit {
	moved := map[cache.ID]bool{} // by version; only those of live classpaths are entered
	for _, p := range c.Classpaths {
		if v := c.versions[p.Version]; v != nil && !c.remove(p.ID) && (p.Keep || !p.Gone()) &&
			(!p.Derived || !cache.AnyMoved(v.Sources)) {
			u := c.classpathUnit(p)
			// It will be reloaded when it is next used, and is the first to go until then.
			if moved[v.ID] = cache.AnyMoved(v.Sources); moved[v.ID] {
				u.used = time.Time{}
			}
			units = append(units, u)
		}
	}
	seenSlot, seenApp := map[string]bool{}, map[string]bool{}
	for _, a := range slices.Backward(c.Archives) {
		versionMoved, current := moved[a.Version]
		stale := versionMoved || a.InputsMoved()
		// The last of an application has the class list for its next version.
		useful := !seenSlot[a.SpecKey] && (current || a.Version == 0) && (!stale || current && (a.App == "" || !seenApp[a.App]))
		seenSlot[a.SpecKey], seenApp[a.App] = true, true
		if u := c.archiveUnit(a); useful && !c.remove(a.ID) {
			if stale {
				u.used = time.Time{}
			}
			units = append(units, u)
		}
	}
	slices.SortStableFunc(units, func(a, b unit) int {
		return cmp.Or(b.used.Compare(a.used), len(b.ids)-len(a.ids))
	})
	return units
}

// keep keeps a unit with its plain copies if the whole then stays within limit.
func (c *chooser) keep(u unit, limit int64) bool {
	room := limit - c.copySize
	for _, folder := range u.folders {
		if !c.copies[folder] {
			room -= c.sizeOf(folder)
		}
	}
	if len(u.ids) == 0 && c.Size() > room {
		return false
	}
	for _, id := range u.ids {
		if !c.Keep(id, room) && id == u.ids[0] {
			return false
		}
		room = unlimited
	}
	for _, folder := range u.folders {
		c.keepCopies(folder)
	}
	return true
}

func (c *chooser) keepCopies(folder string) {
	if section, _, _ := strings.Cut(folder, "/"); !c.copies[folder] && (slices.Contains(copied, section) || isPrivate(folder)) {
		c.copies[folder] = true
		c.copySize += c.sizeOf(folder)
	}
}
