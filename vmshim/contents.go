package vmshim

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/archive"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/host"
	"classfs/vmshim/plan"
)

// contents implements [plan.Contents] for an open cache. The view and the sidecar
// answer many of the questions themselves.
type contents struct {
	*cache.ReadView
	sidecar.Dir
	open *openCache
	in   *Inspection
}

func (c contents) Changed(a *cache.Archive) string {
	return c.in.digests.ChangedGiven(a.Inputs, c.in.files.stamps)
}

func (c contents) Image(a *cache.Archive) sidecar.Copy {
	c.in.digests.InheritPulled(c.Dir, a)
	return sidecar.CopyOf(c.ReadView, a.Path(), a.Image)
}

func (c contents) ROM(a *cache.Archive) (sidecar.Copy, bool) {
	c.in.digests.InheritPulled(c.Dir, a)
	return c.FindByStem(c.in.digests, fatjar.ROMStem(sidecar.ROMFolder(a)))
}

// Index makes the index in memory if the sidecar lacks it.
func (c contents) Index(folder string, rom sidecar.Copy) (sidecar.Copy, error) {
	if index, found := c.FindByStem(c.in.digests, fatjar.IndexStem(folder, rom)); found {
		return index, nil
	}
	romFile := ""
	if rom.Path != "" {
		romFile = c.Path(rom.Path)
	}
	index, err := c.in.files.fat.IndexCopy(folder, rom, romFile)
	if err != nil {
		return index, err
	}
	fat, _ := c.in.Facts.FatJar() // The index was made from it.
	if info, err := c.in.files.first.Stat(); err != nil || cache.StampOf(info) != fat.Stamp {
		return index, cache.WithPath(c.in.Facts.Command.Main, sidecar.ErrChanged)
	}
	return index, nil
}

func (c contents) Missing(copies []sidecar.Copy) []sidecar.Copy {
	return c.Dir.Missing(c.in.digests, copies)
}

func (c contents) CheckRoom(size int64) error {
	if c.open.cache == nil {
		return nil
	}
	return c.open.cache.CheckRoom(size)
}

func (c contents) CheckMemory(size int64) error {
	const share = 8
	var st unix.Statfs_t
	if unix.Statfs(filepath.Dir(c.Path()), &st) == nil && st.Type == unix.TMPFS_MAGIC && uint64(size) > host.FreeMemory()/share {
		return plan.Full.Because("The cache lies in memory, and its files would take what the application may need.").WithFix("Move the cache to a disk.")
	}
	return nil
}

func (c contents) Backlog(spec archive.Spec) plan.Backlog {
	q, key := c.open.queue(), spec.Key()
	_, err := q.Job(key)
	backlog := plan.Backlog{Queued: err == nil, Unread: q.Unread(key), MayBuildOnFirstSight: q.MayBuildOnFirstSight(spec.App())}
	backlog.Failure, backlog.Retry = q.Failure(key)
	return backlog
}
