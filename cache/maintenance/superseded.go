package maintenance

import (
	"context"
	"slices"

	"classfs/cache"
	"classfs/cache/sidecar"
)

// DropSuperseded removes the archives whose place a later one has taken, without
// waiting for the soft limit. That rewrites the cache, so it waits until they take a
// share of it that is worth the work. What is in use stays.
func DropSuperseded(ctx context.Context, c *cache.Cache) error {
	s, err := c.ReadView()
	if err != nil {
		return err
	}
	all, _ := s.ArchivesByAge() // damage is for a repair to report
	req, dir := Request{OnlyRepair: true}, sidecar.Of(c.Path())
	var size int64
	var inUse *usage
	for i, a := range all {
		if !slices.ContainsFunc(all[i+1:], func(later *cache.Archive) bool { return supersedes(s, later, a) }) {
			continue
		}
		if inUse == nil {
			inUse = new(scanUsage(c.Path()))
		}
		if inUse.folders["aot/"+a.Name] == "" {
			req.Remove, size = append(req.Remove, a.ID), size+a.Image.Size+cache.FolderSize(dir.Path(sidecar.ROMFolder(a)))
		}
	}
	if len(req.Remove) == 0 || size < s.Size()/8 {
		return nil
	}
	_, err = Collect(ctx, c, req)
	return err
}

func supersedes(s *cache.ReadView, later, a *cache.Archive) bool {
	if later.SpecKey == a.SpecKey { // One that was published again has kept its age.
		current, err := s.ArchiveForSpec(a.SpecKey)
		return err == nil && current.ID != a.ID
	}
	if later.App != a.App || !later.HasImage() {
		return false
	}
	old, oldErr := s.Versions().ByID(a.Version)
	now, nowErr := s.Versions().ByID(later.Version)
	switch {
	case oldErr == nil && old.IsPulled(): // Its jars may be yet to come.
		return false
	case !a.HasImage(), a.InputsMoved():
		return true
	}
	return oldErr == nil && nowErr == nil && old.ID != now.ID && old.Classpath == now.Classpath
}
