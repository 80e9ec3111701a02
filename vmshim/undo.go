package vmshim

import (
	"slices"
	"strings"

	"classfs/cache"
	"classfs/vmshim/cmdline"
)

// withoutAdded returns a JVM's arguments without the options that a launch may have added.
func withoutAdded(args []string) []string {
	for len(args) > 0 && cmdline.HasAnyPrefix(args[0], addedPrefixes...) {
		args = args[1:]
	}
	return args
}

// unflattened returns a JVM's arguments with -jar again, if they run a fat jar of c flattened.
func unflattened(args []string, c *cache.Cache) []string {
	i := slices.IndexFunc(args, hasPrefix("-Djava.class.path="))
	s, err := c.Snapshot()
	if i < 0 || err != nil {
		return args
	}
	versions, _ := s.Versions().All() // without them the command is taken as it stands
	for _, v := range versions {
		lacks := func(m cache.Member) bool { return !strings.Contains(args[i], "/"+m.Path()) }
		if len(v.Origins) == 1 && i+1 < len(args) && args[i+1] == v.MainClass && !slices.ContainsFunc(v.Members, lacks) {
			return slices.Concat(args[:i], []string{"-jar", v.Sources[0].Path}, args[i+2:])
		}
	}
	return args
}
