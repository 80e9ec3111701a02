package plan

import (
	"errors"
	"slices"

	"classfs/cache/sidecar"
	"classfs/vmshim/fatjar"
)

// findFiles sets the files that the JVM is given, and notes which have to be made.
func (f *Facts) findFiles(p *Plan) error {
	c := p.From
	var needed []sidecar.Copy
	if p.Spec.IsFat() {
		if err := findIndex(p); err != nil {
			return err
		}
		fat, _ := f.FatJar() // The spec was made from it.
		needed = append(slices.Clone(fat.BootJars), p.Index)
	}
	if p.Archive != nil && c.Mount == "" {
		needed = append(needed, c.Contents.Image(p.Archive))
	}
	if p.Archive != nil && p.Archive.IgnoresMtime && !c.Writable { // Docker and the like rewrite mtimes.
		for i := range needed {
			needed[i].Mtime = 0
		}
	}
	switch p.Copies = c.Contents.Missing(needed); {
	case len(p.Copies) == 0:
		return nil
	case !c.Writable:
		return ReadOnly.Because("%s is missing or changed, and the cache is read-only.", c.Sidecar.Path(p.Copies[0].Path))
	}
	return c.Contents.CheckMemory(sidecar.SizeOf(p.Copies))
}

// findIndex sets the index and the ROM of a fat jar. It gives up an earlier release's
// archive that it cannot compare with the jar, or in which HotSpot would mistake a class.
func findIndex(p *Plan) (err error) {
	contents, folder := p.From.Contents, sidecar.IndexFolder(p.Spec.Key())
	if p.Archive != nil {
		var found bool
		switch p.ROM, found = contents.ROM(p.Archive); {
		case found && p.Outcome == Hit:
			folder = sidecar.ROMFolder(p.Archive)
		case !found && p.Outcome != Hit:
			p.Archive = nil
		}
	}
	if p.Index, err = contents.Index(folder, p.ROM); errors.Is(err, fatjar.ErrCollision) && p.Outcome != Hit {
		p.Archive, p.ROM = nil, sidecar.Copy{}
		p.Index, err = contents.Index(folder, p.ROM)
	}
	return err
}
