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

func TestSameAsJava(t *testing.T) {
	runScenarios(t, safety, harness.Base, harness.Matrix)
	runScenarios(t, newestJDKs, harness.Matrix, harness.Matrix)
	runScenarios(t, slices.Concat(lookups, applications, training, fatJars, redeploys, options, behaviour, agents, changes, classPaths, commandLines, runtimes),
		harness.Base, harness.Soak)
	runScenarios(t, slices.Concat(moreLookups, moreApplications), harness.Matrix, harness.Soak)
}

// runScenarios puts one setting of each scenario into the tier first, every second setting from there into
// Matrix, and the remaining ones into last. Scenarios alternate between starting at their first and second.
func runScenarios(t *testing.T, scenarios []scenario, first, last harness.Tier) {
	for i, sc := range scenarios {
		start := i % min(len(sc.on), 2)
		for k, on := range sc.on {
			t.Run(sc.name+"/"+on.String(), func(t *testing.T) {
				switch {
				case k == start:
					harness.In(t, first)
				case k%2 == start:
					harness.In(t, harness.Matrix)
				default:
					harness.In(t, last)
				}
				t.Parallel()
				sc.run(newComparison(t, on))
			})
		}
	}
}
