package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"classfs/vmshim/cmdline"
)

// checkFilters refuses an application that the user keeps out of the cache.
func (f *Facts) checkFilters() error {
	include, exclude := f.Env.Get("CLASSFS_INCLUDE"), f.Env.Get("CLASSFS_EXCLUDE")
	if include == "" && exclude == "" {
		return nil
	}
	names := []string{f.Command.Main}
	if len(f.Jars) > 0 {
		names = append(names, filepath.Base(f.Jars[0].Path))
	}
	if f.IsTool {
		names = append(names, filepath.Base(f.Program))
	}
	if f.Command.Mode == cmdline.Jar {
		first, _ := f.FirstJar() // java complains of a bad jar itself.
		names = append(names, first.Manifest.Get("Main-Class"), first.Manifest.Get("Start-Class"))
	}
	matches := func(patterns string) bool {
		for pattern := range strings.SplitSeq(patterns, ",") {
			if slices.ContainsFunc(names, func(name string) bool { return name != "" && match(strings.TrimSpace(pattern), name) }) {
				return true
			}
		}
		return false
	}
	switch {
	case matches(exclude):
		return Filtered.Because("CLASSFS_EXCLUDE matches %s.", names[0])
	case include != "" && !matches(include):
		return Filtered.Because("CLASSFS_INCLUDE does not match %s.", names[0])
	}
	return nil
}

// match knows one wildcard, *, for any characters.
func match(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
