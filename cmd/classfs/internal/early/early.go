// Package early starts an ordinary launch before main does.
//
// Go initialises every package of a binary before main, and those for registries, HTTP
// and FUSE take a good part of a launch's time. Of the packages whose imports are
// ready it takes the first by name, so this one comes before most of them.
package early

import (
	"os"
	"path/filepath"

	"classfs/cache"
	"classfs/vmshim"
	"classfs/vmshim/jdkhome"
	"classfs/vmshim/openj9"
)

// ScriptVariable is set for a start script whose JVM is to be snapshotted or restored.
// It holds that subcommand and its flags, as a JSON array.
const ScriptVariable = "CLASSFS_SNAPSHOT_COMMAND"

func init() {
	if invoked, args, ok := Launch(); ok && os.Getenv(ScriptVariable) == "" && !openj9.MayBeAsked(args) {
		_ = vmshim.Launch(vmshim.RequestAs(invoked, args)) // If it fails, main tries again and says why.
	}
}

// Launch reports whether this process was started as the launcher, and returns java's arguments.
// Unless it is "", invoked is the path by which it was run as java or as a JDK's tool.
func Launch() (invoked string, args []string, ok bool) {
	switch {
	case filepath.Base(os.Args[0]) == "java":
		return os.Args[0], os.Args[1:], true
	case len(os.Args) > 1 && os.Args[1] == "java":
		return "", os.Args[2:], true
	case len(os.Args) > 2 && os.Args[1] == jdkhome.Command:
		return cache.Resolve(cache.Absolute(os.Args[2])), os.Args[3:], true
	}
	return "", nil, false
}
