package maintenance

import (
	"slices"
	"strings"

	"classfs/cache/sidecar"
)

// snapshotFolder returns where a snapshot lies, in the sidecar and in the tree.
func snapshotFolder(name string) string { return sidecar.Snapshots + "/" + name }

func isSnapshot(folder string) bool { return strings.HasPrefix(folder, snapshotFolder("")) }

// snapshotUnits returns a unit for each snapshot that is not to be removed. It has
// no part in the cache file, but keeps the plain copies that its JVM has mapped.
func (c *chooser) snapshotUnits(req Request) []unit {
	var units []unit
	for _, s := range c.snapStore.All() {
		if slices.Contains(req.RemoveSnapshots, s.Name) || !req.OnlyRepair && s.Check() != nil {
			continue
		}
		u := unit{folders: []string{snapshotFolder(s.Name)}, used: s.LastUse()}
		for _, path := range s.Copies {
			if folder := topFolder(path); !isSnapshot(folder) && !slices.Contains(u.folders, folder) {
				u.folders = append(u.folders, folder)
			}
		}
		units = append(units, u)
	}
	return units
}

// dropSnapshots removes those that were there at the choice, and were not chosen.
func (r *collection) dropSnapshots() error {
	v := r.chooser.snapStore
	for _, name := range r.chooser.snapshots {
		if !r.chooser.copies[snapshotFolder(name)] {
			if err := v.Remove(name); err != nil {
				return err
			}
			r.Dropped = append(r.Dropped, "snapshot "+name)
		}
	}
	return v.Sweep()
}
