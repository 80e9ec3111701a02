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

// publish stores an image as the archive of the job's slot, and makes the files that launches map.
func (x *build) publish(ctx context.Context, inputs []cache.Input, image *image, list *classlist.List) error {
	a := &cache.Archive{
		SpecKey: x.SpecKey, App: x.App, Inputs: inputs, Recipe: x.Recipe,
		File: filepath.Base(image.path), Flag: image.flag, Classes: list.Len(),
		Args: slices.Concat([]string{x.jdk.Silence()}, jdk.Required(x.Dump), x.Start),
	}
	if x.digests.Changed(a.Inputs) != "" {
		return errOutdated
	}
	if x.version != nil {
		a.Version = x.version.ID
	}
	a.About = x.about(a, image)
	dated, err := x.forgetTimes(a, image)
	if err != nil {
		return err
	}
	content := list.Bytes()
	var copies []sidecar.Copy
	if x.IsFat() {
		if copies, err = x.fatFiles(a, content); err != nil {
			return err
		}
	}
	need := image.size/3 + sidecar.SizeOf(copies) // It shrinks to about a third.
	if x.Root == x.queue.Sidecar.Path() {
		need += image.size
	}
	err = maintenance.RetryAfterGC(ctx, x.cache, need, func() error {
		if err := x.cache.CheckRoom(need); err != nil {
			return err
		}
		return x.cache.PublishBoth(ctx, a, image.path, dated, content)
	})
	if errors.Is(err, cache.ErrNotFound) { // the collection took its version
		return fmt.Errorf("%w: %w", cache.ErrFull, err)
	}
	if err != nil {
		return err
	}
	if dated != "" { // its room may be what the plain copy needs
		if err := os.Remove(dated); err != nil {
			return err
		}
	}
	return x.provide(ctx, a, copies)
}

// provide makes copies, and that of the archive unless launches read it through a mount.
func (x *build) provide(ctx context.Context, a *cache.Archive, copies []sidecar.Copy) error {
	s, err := x.cache.ReadView()
	if err != nil {
		return err
	}
	if x.Root == x.queue.Sidecar.Path() {
		copies = append(copies, sidecar.CopyOf(s, a.Path(), a.Image))
	}
	return maintenance.RetryAfterGC(ctx, x.cache, sidecar.SizeOf(copies), func() error { return sidecar.Provide(x.cache, x.digests, copies) })
}

func (x *build) about(a *cache.Archive, image *image) string {
	var about strings.Builder
	line := func(name string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(&about, "%-11s%s\n", name+":", report.Printable(value))
		}
	}
	line("for", describe(x.Job))
	line("jdk", strings.TrimSpace(x.jdk.Vendor+" "+x.jdk.Version)+" in "+x.jdk.Home)
	line("classes", fmt.Sprint(a.Classes))
	line("option", image.options...)
	line("jar", image.classPath...)
	return about.String()
}
