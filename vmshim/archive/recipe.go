package archive

import (
	"fmt"
	"path/filepath"
	"slices"

	"classfs/cache"
	"classfs/vmshim/cmdline"
)

// Recipe returns the part of the spec that is stored with its archive, for a launch
// from the folder dir with a cache whose sidecar is root. It is zero for a module or a
// source file, which cannot be pushed.
func (s Spec) Recipe(dir, root string) cache.Recipe {
	if len(s.Jars) == 0 || s.Mode != cmdline.Jar && s.Mode != cmdline.Class {
		return cache.Recipe{}
	}
	r := cache.Recipe{JDK: s.JDK, Feature: s.Feature, Main: s.Main, Options: s.Options, Jar: s.Mode == cmdline.Jar}
	if s.IsFat() {
		r.Root = root
		return r
	}
	r.Home = s.JarDir()
	for _, f := range s.Jars {
		if r.ClassPath = append(r.ClassPath, f.Spelled); !filepath.IsAbs(f.Spelled) {
			r.Dir = dir
		}
	}
	return r
}

// JarDir returns the folder in which the application's own class loaders are likely to find its other jars.
func (s Spec) JarDir() string { return filepath.Dir(s.Jars[0].Real) }

// Difference returns a clause that names the first thing in which the spec differs
// from the one that a recipe was made of, or "" if the recipe shows none.
func (s Spec) Difference(r cache.Recipe) string {
	switch {
	case r.Feature == 0:
		return ""
	case r.JDK != s.JDK:
		return "the JDK is another build"
	}
	var before, now []string
	for _, path := range r.ClassPath {
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.Dir, path)
		}
		before = append(before, filepath.Clean(path))
	}
	for _, f := range s.Jars {
		now = append(now, f.Path)
	}
	if !s.IsFat() && !slices.Equal(before, now) {
		return describe("the class path", before, now)
	}
	if !slices.Equal(r.Options, s.Options) {
		return describe("the command", r.Options, s.Options)
	}
	return ""
}

// describe names the first item that a list has gained or lost.
func describe(subject string, before, now []string) string {
	only := func(these, others []string) int {
		return slices.IndexFunc(these, func(item string) bool { return !slices.Contains(others, item) })
	}
	switch gained, lost := only(now, before), only(before, now); {
	case gained >= 0 && lost >= 0:
		return fmt.Sprintf("%s has %s in the place of %s", subject, now[gained], before[lost])
	case gained >= 0:
		return fmt.Sprintf("%s has gained %s", subject, now[gained])
	case lost >= 0:
		return fmt.Sprintf("%s has lost %s", subject, before[lost])
	}
	return subject + " is in another order"
}
