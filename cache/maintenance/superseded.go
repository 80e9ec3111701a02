package maintenance

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"classfs/cache"
	"classfs/cache/sidecar"
)

// DropSuperseded removes the archives whose place a later one has taken, without
// waiting for the soft limit. Their plain copies go at once. Removing them from the
// cache file rewrites it, which waits until they take a share that is worth the work.
// What is in use stays.
func DropSuperseded(ctx context.Context, c *cache.Cache) error {
	s, err := c.ReadView()
	if err != nil {
		return err
	}
	all, _ := s.ArchivesByAge() // Damage is for a repair to report.
	dir := sidecar.Of(c.Path())
	var superseded []*cache.Archive
	var folders []string
	for i, a := range all {
		isOutdated := slices.ContainsFunc(all[i+1:], func(later *cache.Archive) bool { return isLaterRelease(s, dir, later, a) })
		current, err := s.ArchiveForSpec(a.SpecKey)
		isRebuilt := err == nil && current.ID != a.ID
		if isOutdated && !isRebuilt {
			_ = dir.MarkSuperseded(a) // Without the mark it may be built once more.
		}
		if isOutdated || isRebuilt {
			superseded, folders = append(superseded, a), append(folders, path.Dir(a.Path()))
		}
		folders = append(folders, sidecar.IndexFolder(a.SpecKey)) // That index was for the time without an archive.
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return cache.FolderSize(dir.Path(folder)) == 0 })
	if len(superseded)+len(folders) == 0 {
		return nil
	}
	inUse, err := removeUnused(ctx, c, folders)
	if err != nil {
		return err
	}
	req := Request{OnlyRepair: true}
	var size int64
	for _, a := range superseded {
		if inUse.folders[path.Dir(a.Path())] == "" {
			req.Remove, size = append(req.Remove, a.ID), size+a.Image.Size+cache.FolderSize(dir.Path(sidecar.ROMFolder(a)))
		}
	}
	if len(req.Remove) == 0 || size < s.Size()/8 {
		return nil
	}
	_, err = Collect(ctx, c, req)
	return err
}

// removeUnused removes those of some folders of the sidecar that no process uses.
func removeUnused(ctx context.Context, c *cache.Cache, folders []string) (usage, error) {
	dir, inUse := sidecar.Of(c.Path()), scanUsage(c.Path())
	if !slices.ContainsFunc(folders, func(folder string) bool { return inUse.folders[folder] == "" }) {
		return inUse, nil
	}
	lock, err := dir.LockExclusive(ctx)
	if err != nil {
		return inUse, err
	}
	defer lock.Close()
	inUse = scanUsage(c.Path()) // A launch may have come before the lock.
	for _, folder := range folders {
		if inUse.folders[folder] == "" {
			err = errors.Join(err, os.RemoveAll(dir.Path(folder)))
		}
	}
	return inUse, err
}

// isLaterRelease reports whether later is for what has replaced the application of a.
//
// Containers that share a cache can run two releases at one path, and each sees the
// other's jars as changed. That shows once a release comes back after the other was built.
func isLaterRelease(s *cache.ReadView, dir sidecar.Dir, later, a *cache.Archive) bool {
	if later.SpecKey == a.SpecKey || later.App != a.App || !later.HasImage() ||
		dir.HasReturned(later) || dir.HasReturned(a) || dir.LastUse(a.SpecKey).Unix() > later.Created {
		return false
	}
	old, oldErr := s.Versions().ByID(a.Version)
	now, nowErr := s.Versions().ByID(later.Version)
	switch {
	case oldErr == nil && old.IsPulled(): // Its jars may be yet to come.
		return false
	case !a.HasImage(), a.InputsChanged():
		return true
	}
	return oldErr == nil && nowErr == nil && old.ID != now.ID && old.Classpath == now.Classpath
}
