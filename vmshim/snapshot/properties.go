// Package snapshot takes snapshots of running JVMs with CRIU, and restores them.
// docs/snapshots.md says what an application can rely on.
package snapshot

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/snapstore"
	"classfs/vmshim/plan"
	"classfs/vmshim/snapshot/agent"
	"classfs/vmshim/snapshot/sandbox"
)

func property(name string, values ...string) snapstore.Property {
	return snapstore.Property{Name: name, Digest: cache.DigestOfStrings(values...)}
}

// propertiesOf returns all that a JVM takes from its launch for good, but for files.
// Each name ends the sentence "the snapshot was taken with".
func propertiesOf(s *plan.Facts, env environment, as *sandbox.User) []snapstore.Property {
	c := s.Command
	dir, _ := os.Readlink("/proc/self/cwd")
	properties := []snapstore.Property{
		property("another version of classfs", string(agent.Jar)),
		property("another JDK", s.JDK.Home, s.JDK.Build, s.Home),
		property("another class path", append([]string{fmt.Sprint(c.Mode), c.Main}, c.ClassPath...)...),
		property("other JVM options", c.Options...),
		property("other arguments", c.AppArgs...),
		property("another working folder", dir),
		property("other CPU features", fields("/proc/cpuinfo", "flags", "Features")...),
		property("another number of CPUs", fmt.Sprint(s.Limits.CPUs)),
		// The kernel's own share of memory varies a little from boot to boot.
		property("another memory limit", fmt.Sprint((s.Limits.Memory+8<<20)>>24)),
		property("other credentials or another umask", fields("/proc/self/status", "Umask", "Uid", "Gid", "Groups", "CapEff", "CapBnd", "NoNewPrivs")...),
	}
	if as != nil {
		properties = append(properties, property("another --user", fmt.Sprint(as.Credential)))
	}
	for _, v := range env.fixed {
		properties = append(properties, property("another value of "+v.Name, v.Digest.String()))
	}
	return properties
}

// fields returns the lines with these names from the first page of a file in /proc.
// The rest of cpuinfo is slow to make, and about the other CPUs.
func fields(path string, names ...string) (lines []string) {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	page := make([]byte, 4096)
	n, _ := f.Read(page)
	for line := range strings.Lines(string(page[:n])) {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(line, name) }); i >= 0 {
			lines, names = append(lines, line), slices.Delete(names, i, i+1)
		}
	}
	return lines
}

func nameOf(properties []snapstore.Property) string {
	var parts []string
	for _, f := range properties {
		parts = append(parts, f.Name, f.Digest.String())
	}
	return cache.DigestOfStrings(parts...).Short()
}

// differences returns the names of the properties that a and b do not share.
func differences(a, b []snapstore.Property) (names []string) {
	for _, f := range slices.Concat(a, b) {
		if (!slices.Contains(a, f) || !slices.Contains(b, f)) && !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// explainMiss says how the nearest snapshot of the application differs from what is wanted.
func explainMiss(v snapstore.Store, main string, wanted []snapstore.Property) error {
	var nearest []string
	for _, s := range v.All() {
		if d := differences(wanted, s.Properties); s.Main == main && (nearest == nil || len(d) < len(nearest)) {
			nearest = d
		}
	}
	const most = 4
	switch {
	case len(nearest) == 0 && v.ReadFile(auxiliaryMark(main)) != nil:
		return ErrAuxiliary
	case len(nearest) == 0:
		return fmt.Errorf("there is no snapshot of %s", main)
	case len(nearest) > most:
		nearest = append(nearest[:most:most], fmt.Sprintf("and %d more", len(nearest)-most))
	}
	return fmt.Errorf("the snapshot was taken with %s", strings.Join(nearest, ", "))
}
