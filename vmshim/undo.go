package vmshim

import (
	"slices"
	"strings"

	"classfs/cache"
)

// addedOptions holds the beginnings of the options that compose puts in front.
var addedOptions = []string{
	"-Xlog:cds*=off", "-Xlog:class+load:file=", "-XX:SharedArchiveFile=", "-XX:DumpLoadedClassList=",
	"-XX:+UnlockDiagnosticVMOptions", "-XX:-UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=",
	"-XX:Tier4", "-XX:TrimNativeHeapInterval=",
}

// asGiven returns the user's arguments, given those of a JVM that the launcher
// may have started from the cache at path.
func asGiven(args []string, cachePath string) []string {
	for len(args) > 0 && slices.ContainsFunc(addedOptions, func(added string) bool { return strings.HasPrefix(args[0], added) }) {
		args = args[1:]
	}
	i := slices.IndexFunc(args, hasPrefix("-Djava.class.path="))
	c, err := cache.Open(cachePath)
	if i < 0 || err != nil {
		return args
	}
	defer c.Close()
	s, err := c.Snapshot()
	if err != nil {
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
