package vmshim

import (
	"classfs/vmshim/cmdline"
)

// withoutAdded returns a JVM's arguments without the options that a launch may have added.
func withoutAdded(args []string) []string {
	for len(args) > 0 && cmdline.HasAnyPrefix(args[0], addedPrefixes...) {
		args = args[1:]
	}
	return args
}
