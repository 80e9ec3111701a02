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

// A chooser decides what one garbage collection keeps.
type chooser struct {
	*cache.KeepSet
	dir       sidecar.Dir
	usage     usage
	remove    func(cache.ID) bool
	snapStore snapstore.Store

	snapshots []string // snapshots names all snapshots, kept or not.

	versions map[cache.ID]*cache.Version
	owners   map[cache.ID]cache.ID // owners maps each current version to its classpath.
	sizes    map[string]int64      // sizes caches the size of each folder of plain copies.
	copies   map[string]bool       // copies holds the folders whose plain copies are kept.
	copySize int64
}

const unlimited = math.MaxInt64

// choose keeps everything that is pinned, and then fresh objects, most recently used first, while they fit.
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
		if !isSnapshot(folder) { // A restored JVM no longer needs its snapshot.
			c.keepCopies(folder)
		}
	}
	for _, pinned := range c.pinned() {
		c.keep(pinned, unlimited)
	}
	c.snapshots = c.snapStore.Names()
	snapshots := c.snapshotUnits(req)
	if req.OnlyRepair {
		for _, u := range snapshots {
			c.keep(u, unlimited)
		}
		c.keepAll()
		return
	}
	need := req.Need
	// The most recent unit alone may pass the soft limit, or it would be built and dropped over and over. The
	// others leave a margin, so that collections are rare.
	limit := c.Limits.Hard - need
	for _, u := range c.candidates(snapshots) {
		if c.keep(u, limit) {
			limit = min(c.Limits.Soft/10*9, c.Limits.Hard-need)
		}
	}
}

// keepAll keeps everything except the objects to remove and the versions and archives that depend on them.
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
	folders []string // folders are where the unit's plain copies lie, if it has any.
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

// pinned returns the units that are in use or could not be made again.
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

// candidates adds to units everything else that is worth keeping, and sorts them, most valuable first.
func (c *chooser) candidates(units []unit) []unit {
	changed := map[cache.ID]bool{} // It has a key for the current version of each live classpath.
	for _, p := range c.Classpaths {
		if v := c.versions[p.Version]; v != nil && !c.remove(p.ID) && (p.Keep || !p.Gone()) &&
			(!p.Derived || !cache.AnyChanged(v.Sources)) {
			u := c.classpathUnit(p)
			// A changed classpath is reloaded at its next use anyway, so it is evicted first.
			if changed[v.ID] = cache.AnyChanged(v.Sources); changed[v.ID] {
				u.used = time.Time{}
			}
			units = append(units, u)
		}
	}
	seenSpec, seenApp := map[string]bool{}, map[string]bool{}
	for _, a := range slices.Backward(c.Archives) {
		versionChanged, current := changed[a.Version]
		stale := versionChanged || a.InputsChanged()
		// An application's last archive is useful even when stale, since it has the class list for the next
		// version.
		useful := !seenSpec[a.SpecKey] && (current || a.Version == 0) && (!stale || current && (a.App == "" || !seenApp[a.App]))
		seenSpec[a.SpecKey], seenApp[a.App] = true, true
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

// keep keeps a unit with its plain copies if the total size then stays within limit.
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
	if section, _, _ := strings.Cut(folder, "/"); !c.copies[folder] && (slices.Contains(sidecar.CopyFolders, section) || isSnapshot(folder)) {
		c.copies[folder] = true
		c.copySize += c.sizeOf(folder)
	}
}
