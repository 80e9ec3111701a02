package vmshim

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/vmshim/cmdline"
)

// checkFilters refuses an application that the user keeps out of the cache.
func (sub *subject) checkFilters() error {
	include, exclude := os.Getenv("CLASSFS_INCLUDE"), os.Getenv("CLASSFS_EXCLUDE")
	if include == "" && exclude == "" {
		return nil
	}
	names := []string{sub.command.Main}
	if len(sub.jars) > 0 {
		names = append(names, filepath.Base(sub.jars[0].Path))
	}
	if sub.command.Mode == cmdline.Jar {
		manifest := manifestOf(sub.mainJar())
		names = append(names, manifest.Get("Main-Class"), manifest.Get("Start-Class"))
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
		return Reason{Code: "filtered", Why: fmt.Sprintf("CLASSFS_EXCLUDE matches %s.", names[0])}
	case include != "" && !matches(include):
		return Reason{Code: "filtered", Why: fmt.Sprintf("CLASSFS_INCLUDE does not match %s.", names[0])}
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
