// Package report sums up a cache, for `classfs stats` and the mount's stats file.
package report

import (
	"math"
	"strings"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
)

// Stats is the state of a cache. Its JSON form is a fixed interface.
type Stats struct {
	Cache          string  `json:"cache"`
	CacheBytes     int64   `json:"cache_bytes"`
	CopyBytes      int64   `json:"copy_bytes"` // all of CACHE.d
	SoftLimitBytes int64   `json:"soft_limit_bytes"`
	HardLimitBytes int64   `json:"hard_limit_bytes"`
	PercentFull    float64 `json:"percent_full"` // of the soft limit, copies included

	ROMClasses   int64   `json:"rom_classes"`
	ROMBytes     int64   `json:"rom_bytes"` // as class files; they are stored compressed
	StaleClasses int64   `json:"stale_classes"`
	StaleBytes   int64   `json:"stale_bytes"`
	PercentStale float64 `json:"percent_stale"`

	AOTArchives int64 `json:"aot_archives"`
	AOTBytes    int64 `json:"aot_bytes"`
	Jars        int64 `json:"jars"`
	JarBytes    int64 `json:"jar_bytes"`
	Classpaths  int64 `json:"classpaths"`
	Versions    int64 `json:"versions"`
	VMs         int64 `json:"vms"`
	VMBytes     int64 `json:"vm_bytes"`

	Snapshots     int64 `json:"snapshots"` // this user's; they are part of CopyBytes
	SnapshotBytes int64 `json:"snapshot_bytes"`
	Restores      int64 `json:"restores"`

	Hits      int64 `json:"hits"`
	Misses    int64 `json:"misses"`
	Fallbacks int64 `json:"fallbacks"`
	// Reasons splits the misses and fallbacks, with keys such as "miss.changed".
	Reasons map[string]int64 `json:"reasons"`

	Builds       int64 `json:"builds"`
	FailedBuilds int64 `json:"failed_builds"`

	AppList       []App       `json:"app_list,omitzero"`
	ClasspathList []Classpath `json:"classpath_list,omitzero"`
	StaleList     []Stale     `json:"stale_list,omitzero"`
	SnapshotList  []Snapshot  `json:"snapshot_list,omitzero"`
}

// A Snapshot is one row of the snapshot listing.
type Snapshot struct {
	Key   string `json:"key"`
	Bytes int64  `json:"bytes"`
	For   string `json:"for"` // the jar or main class
	Stale bool   `json:"stale"`
}

// A Classpath is one row of the classpath listing.
type Classpath struct {
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Stale     bool     `json:"stale"`
	Keep      bool     `json:"keep"`
	MainClass string   `json:"main_class"`
	Sources   []string `json:"sources"`
	Entries   []string `json:"entries"` // where each member came from, in order
}

// A Stale is one row of the stale listing.
type Stale struct {
	Kind string `json:"kind"` // version, archive, snapshot or class
	Path string `json:"path"` // below a mount
}

// Listings says which listings to add to the totals.
type Listings struct{ Apps, Classpaths, Stale, Snapshots bool }

// Gather sums up a view of the cache at path.
func Gather(path string, s *cache.ReadView, with Listings) (*Stats, error) {
	origins, err := s.OriginIndex()
	if err != nil {
		return nil, cache.WithPath(path, err)
	}
	dir := sidecar.Of(path)
	g := gatherer{s: s, origins: origins, Stats: &Stats{Cache: path, CacheBytes: s.Size(), CopyBytes: cache.FolderSize(cache.SidecarPath(path))}}
	if with.Classpaths {
		g.ClasspathList = []Classpath{}
	}
	if with.Stale {
		g.StaleList = []Stale{}
	}
	if with.Snapshots {
		g.SnapshotList = []Snapshot{}
	}
	if with.Apps {
		g.AppList = listApps(s, dir)
	}
	g.countLaunches(dir)
	g.snapshots(snapstore.Of(path))
	for _, step := range []func() error{g.limits, g.classpaths, g.versions, g.archives, g.classes, g.jars, g.vms} {
		if err := step(); err != nil {
			return nil, cache.WithPath(path, err)
		}
	}
	return g.Stats, nil
}

type gatherer struct {
	*Stats
	s       *cache.ReadView
	origins *cache.OriginIndex
}

func percent(part, whole int64) float64 {
	return math.Round(1000*float64(part)/float64(max(whole, 1))) / 10
}

func (g gatherer) countLaunches(dir sidecar.Dir) {
	g.Reasons = dir.Counts()
	g.Builds, g.FailedBuilds = g.Reasons[sidecar.Built], g.Reasons[sidecar.BuildFailed]
	g.Restores = g.Reasons[snapstore.Restores]
	delete(g.Reasons, snapstore.Restores)
	delete(g.Reasons, sidecar.Built)
	delete(g.Reasons, sidecar.BuildFailed)
	for name, n := range g.Reasons {
		switch outcome, _, _ := strings.Cut(name, "."); outcome {
		case "hit":
			g.Hits += n
			delete(g.Reasons, name)
		case "miss":
			g.Misses += n
		case "fallback":
			g.Fallbacks += n
		}
	}
}

func (g gatherer) limits() error {
	limits, err := g.s.Limits()
	g.SoftLimitBytes, g.HardLimitBytes = limits.Soft, limits.Hard
	g.PercentFull = percent(g.CacheBytes+g.CopyBytes, limits.Soft)
	return err
}

func (g gatherer) classpaths() error {
	all, err := g.s.Classpaths().All()
	g.Classpaths = int64(len(all))
	if g.ClasspathList == nil {
		return err
	}
	for _, p := range all {
		v, err := g.s.Versions().ByID(p.Version)
		if err != nil {
			return err
		}
		row := Classpath{Name: p.Name, Version: v.Name, Stale: g.origins.Stale(v), Keep: p.Keep, MainClass: v.MainClass, Sources: p.Paths}
		for _, m := range v.Members {
			row.Entries = append(row.Entries, v.Origin(m).String())
		}
		g.ClasspathList = append(g.ClasspathList, row)
	}
	return err
}

func (g gatherer) versions() error {
	all, err := g.s.Versions().All()
	g.Versions = int64(len(all))
	for _, v := range all {
		if g.StaleList != nil && g.origins.Stale(v) {
			g.StaleList = append(g.StaleList, Stale{"version", "versions/" + v.Name})
		}
	}
	return err
}

func (g gatherer) archives() error {
	all, err := g.s.Archives().All()
	for _, a := range all {
		if !a.HasImage() {
			continue
		}
		g.AOTArchives++
		g.AOTBytes += a.Image.Size
		if g.StaleList != nil && g.origins.ArchiveStale(a) {
			g.StaleList = append(g.StaleList, Stale{"archive", "aot/" + a.Name})
		}
	}
	return err
}

func (g gatherer) snapshots(v snapstore.Store) {
	for _, s := range v.All() {
		g.Snapshots++
		g.SnapshotBytes += s.Size()
		if g.SnapshotList == nil && g.StaleList == nil {
			continue // only the listings are worth a look at its inputs
		}
		stale := s.Stale() != nil
		if g.SnapshotList != nil {
			g.SnapshotList = append(g.SnapshotList, Snapshot{s.Name, s.Size(), s.Main, stale})
		}
		if g.StaleList != nil && stale {
			g.StaleList = append(g.StaleList, Stale{"snapshot", "snapshots/" + s.Name})
		}
	}
}

func (g gatherer) classes() error {
	stale := g.origins.StaleClasses()
	err := g.s.EachROMClass(func(name string, class cache.Content) {
		g.ROMClasses++
		g.ROMBytes += class.Size
		if !stale(class.Blob) {
			return
		}
		g.StaleClasses++
		g.StaleBytes += class.Size
		if g.StaleList != nil {
			g.StaleList = append(g.StaleList, Stale{"class", "rom/" + name + "/" + class.Digest.String() + ".class"})
		}
	})
	g.PercentStale = percent(g.StaleClasses, g.ROMClasses)
	return err
}

func (g gatherer) jars() error {
	all, err := g.s.Jars().All()
	for _, j := range all {
		g.Jars++
		g.JarBytes += j.Size
	}
	return err
}

func (g gatherer) vms() error {
	all, err := g.s.VMs().All()
	for _, vm := range all {
		g.VMs++
		g.VMBytes += vm.Size
	}
	return err
}
