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
	"classfs/cache/annex"
	"classfs/cache/report"
	"classfs/cache/upkeep"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
)

// args returns the options and the start of a command that uses the archive.
func (x *build) args(classPath []string) []string {
	args := slices.Concat([]string{x.jdk.Silence()}, jdk.Required(x.Dump))
	if x.Flattened() {
		return append(args, "-cp", strings.Join(classPath, ":"), x.version.MainClass)
	}
	return append(args, x.Start...)
}

func (x *build) publish(ctx context.Context, a *cache.Archive, image *image, list *classlist.List) error {
	if x.memo.Changed(a.Inputs) != "" {
		return errOutdated
	}
	if x.version != nil {
		a.Version = x.version.ID
	}
	a.File, a.Flag, a.Classes = filepath.Base(image.path), image.flag, list.Len()
	a.About = x.about(a, image)
	if a.App != "" {
		a.Recipe = x.Recipe
	}
	dated, err := x.forgetTimes(a, image)
	if err != nil {
		return err
	}
	err = upkeep.Persist(ctx, x.cache, image.size, func() error { return x.cache.PublishDated(ctx, a, image.path, dated, list.Bytes()) })
	if errors.Is(err, cache.ErrNotFound) { // the collection took its version
		return fmt.Errorf("%w: %w", cache.ErrFull, err)
	}
	if err != nil || x.Root != x.spool.Annex.Path() {
		return err
	}
	if dated != "" { // its room may be what the plain copy needs
		if err := os.Remove(dated); err != nil {
			return err
		}
	}
	return x.provide(ctx, func(s *cache.Snapshot) []annex.Copy { return []annex.Copy{annex.CopyOf(s, a.Path(), a.Image)} })
}

func (x *build) provide(ctx context.Context, list func(*cache.Snapshot) []annex.Copy) error {
	s, err := x.cache.Snapshot()
	if err != nil {
		return err
	}
	copies := list(s)
	var size int64
	for _, c := range copies {
		size += c.Size
	}
	return upkeep.Persist(ctx, x.cache, size, func() error { return annex.Provide(x.cache, x.memo, copies) })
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
