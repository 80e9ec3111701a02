// Package same compares the launcher with plain java: what each prints and how each ends, on the
// first run, with an archive, and after a change. Wherever the launcher claims a hit, the JVM's own
// log must bear it out.
package same

import (
	"flag"
	"fmt"
	"slices"
	"testing"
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

// An archive costs seconds, so most scenarios mount the cache for only one of the two main JDKs.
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

var wholeMatrix = flag.Bool("matrix", false, "run each scenario in all of its settings, rather than half")

func TestSameAsJava(t *testing.T) {
	for i, sc := range slices.Concat(safety, lookups, applications, training, fatJars, redeploys, options, behaviour, agents, changes, classPaths, commandLines, runtimes) {
		for k, on := range sc.on {
			// The whole matrix takes too long for each change, so scenarios take turns with their settings.
			if !*wholeMatrix && i >= len(safety) && len(sc.on) > 1 && (k+i)%2 == 1 {
				continue
			}
			t.Run(sc.name+"/"+on.String(), func(t *testing.T) {
				t.Parallel()
				sc.run(newComparison(t, on))
			})
		}
	}
}
