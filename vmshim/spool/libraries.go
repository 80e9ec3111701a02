package spool

import (
	"path"
	"strconv"

	"classfs/cache"
)

// Libraries describes an archive of a fat jar's libraries alone, which outlives
// changes to the application's own jars.
//
// HotSpot wants the class path of a dump to be a prefix of the one in use, and
// the application's jars come first. Moving them would change which class or
// resource wins. Instead they are spelled through a folder that does not exist:
// HotSpot cannot find them and skips them, while the class loader tidies the
// path first and finds them, in their usual place.
type Libraries struct {
	// Key stands for the JDK, the options and Shadowed.
	Key string
	// After is how many members, the application's own, precede the libraries.
	After int
	// Shadowed holds the libraries' classes that the application replaces. A JVM
	// looks in the archive first, so it must not hold them.
	Shadowed []string
}

// Slot returns the slot of the archive for a class path of these members.
func (l Libraries) Slot(root string, members []cache.Jar) string {
	parts := []string{l.Key, root}
	for _, library := range members[l.After:] {
		parts = append(parts, library.Path(), strconv.FormatInt(library.Created, 10))
	}
	return cache.DigestOfStrings(parts...).Short()
}

// ClassPath returns the class path with which a JVM accepts the archive.
func (l Libraries) ClassPath(root string, members []cache.Jar) []string {
	paths := make([]string, len(members))
	for i, member := range members {
		via := "/"
		if i < l.After {
			// From JDK 20 on the entries' longest common prefix must stay the same too.
			via = "/" + path.Dir(members[l.After].Path()) + "/redeployed/../../../"
		}
		paths[i] = root + via + member.Path()
	}
	return paths
}
