package builder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/report"
	"classfs/cache/sidecar"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
)

// publish stores an image as the archive of the job's spec, and makes the files that launches map.
func (x *build) publish(ctx context.Context, inputs []cache.Input, image *image, list *classlist.List) error {
	a := &cache.Archive{
		SpecKey: x.spec.Key(), App: x.spec.App(), Inputs: inputs, Recipe: x.spec.Recipe(x.job.Dir, x.sidecar.Path()),
		File: filepath.Base(image.path), Flag: image.flag, Classes: list.Len(),
		Args: slices.Concat([]string{x.jdk.MuteLogsOption()}, jdk.RequiredAtRun(x.spec.DumpOptions()), x.job.Start),
	}
	if x.digests.Changed(a.Inputs) != "" {
		return errOutdated
	}
	if x.version != nil {
		a.Version = x.version.ID
	}
	a.About = x.about(a, image)
	original, err := x.ignoreMtimes(a, image)
	if err != nil {
		return err
	}
	content := list.Bytes()
	var copies []sidecar.Copy
	if x.spec.IsFat() {
		if copies, err = x.fatFiles(a, content); err != nil {
			return err
		}
	}
	size := cache.Inspect(image.path).Stamp.Size
	need := size/3 + sidecar.SizeOf(copies) // It shrinks to about a third.
	if x.job.Mount == "" {
		need += size
	}
	err = maintenance.RetryAfterGC(ctx, x.cache, need, func() error {
		if err := x.cache.CheckRoom(need); err != nil {
			return err
		}
		return x.cache.Publish(ctx, a, image.path, original, content)
	})
	if errors.Is(err, cache.ErrNotFound) { // The collection has taken its version.
		return fmt.Errorf("%w: %w", cache.ErrFull, err)
	}
	if err != nil {
		return err
	}
	if original != "" && original != image.path { // Its room may be what the plain copy needs.
		if err := os.Remove(original); err != nil {
			return err
		}
	}
	// The next hit records again only if this build has gained over 2% of classes. Runs that
	// generate classes with new names would otherwise have the archive rebuilt for ever.
	if !x.job.Trained && a.Flag == jdk.ArchiveFlag && a.Classes > x.previousClasses+x.previousClasses/50 {
		_ = x.sidecar.MarkUnchecked(a) // Without the mark a later sample checks it.
	}
	return x.provide(ctx, a, copies)
}

// provide makes copies, and that of the archive unless launches read it through a mount.
func (x *build) provide(ctx context.Context, a *cache.Archive, copies []sidecar.Copy) error {
	s, err := x.cache.ReadView()
	if err != nil {
		return err
	}
	if x.job.Mount == "" {
		copies = append(copies, sidecar.CopyOf(s, a.Path(), a.Image))
	}
	return maintenance.RetryAfterGC(ctx, x.cache, sidecar.SizeOf(copies), func() error { return sidecar.EnsureCopies(x.cache, x.digests, copies) })
}

func (x *build) about(a *cache.Archive, image *image) string {
	var about strings.Builder
	line := func(name string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(&about, "%-11s%s\n", name+":", report.Printable(value))
		}
	}
	line("for", describe(x.spec))
	line("jdk", strings.TrimSpace(x.jdk.Vendor+" "+x.jdk.Version)+" in "+x.jdk.Home)
	line("classes", fmt.Sprint(a.Classes))
	line("option", image.options...)
	line("jar", image.classPath...)
	return about.String()
}
