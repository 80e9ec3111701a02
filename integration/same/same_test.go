// Package same compares the launcher with plain java: what each prints and how each ends, on the
// first run, with an archive, and after a change. Wherever the launcher claims a hit, the JVM's own
// log must bear it out.
package same

import (
	"fmt"
	"slices"
	"testing"

	"classfs/integration/harness"
)

// A scenario is one row of the table: a series of launches that share a cache.
type scenario struct {
	name string
	on   []setting
	run  func(comparison)
}

// A setting is a JDK's feature release, and whether the cache is mounted.
type setting struct {
	feature int
	mounted bool
}

func (c setting) String() string {
	if c.mounted {
		return fmt.Sprint(c.feature, "-mounted")
	}
	return fmt.Sprint(c.feature, "-copies")
}

// Each setting builds archives of its own, so most scenarios mount the cache for only one of the two main JDKs.
var (
	mount17    = []setting{{17, true}, {25, false}}
	mount25    = []setting{{17, false}, {25, true}}
	bothWays   = slices.Concat(mount17, mount25)
	older      = []setting{{11, false}, {21, true}}
	from11     = slices.Concat(mount17, older)
	newer      = []setting{{26, false}, {27, true}, {28, false}}
	everyKnown = slices.Concat(from11, newer[:2])
	from8      = slices.Concat(from11, []setting{{8, false}})
)

// tierOf returns the tier of the kth setting of the ith scenario. Scenarios take turns with
// their settings: each has one in Base, and half of them in Base and Matrix together.
func tierOf(i, k, settings int) harness.Tier {
	switch {
	case k == i%min(settings, 2):
		return harness.Base
	case (k+i)%2 == 0 || i < len(safety):
		return harness.Matrix
	}
	return harness.Soak
}

func TestSameAsJava(t *testing.T) {
	base := slices.Concat(safety, lookups, applications, training, fatJars, redeploys, options, behaviour, agents, changes, classPaths, commandLines, runtimes)
	for i, sc := range slices.Concat(base, moreLookups, moreApplications) {
		for k, on := range sc.on {
			t.Run(sc.name+"/"+on.String(), func(t *testing.T) {
				tier := tierOf(i, k, len(sc.on))
				if i >= len(base) && tier == harness.Base {
					tier = harness.Matrix
				}
				harness.In(t, tier)
				t.Parallel()
				sc.run(newComparison(t, on))
			})
		}
	}
}
