package harness

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

// A Tier says when a test runs. Many tests can be repeated on several JDKs, applications or
// builds of classfs, and all the repeats together would take too long for every change.
type Tier string

// The variable TEST_TIER selects one of these tiers, or "all". Without it, tests run the first.
const (
	Base   Tier = "base"   // `make test` runs each check once. A test is in this tier unless it says otherwise.
	Matrix Tier = "matrix" // `make matrix` runs the repeats that CI adds.
	Soak   Tier = "soak"   // Only `make soak` runs these repeats.
)

// tiers holds the tier of each test that has called In, by the test's name.
var tiers sync.Map

// In puts a test and its subtests into a tier, and skips it unless that is selected.
// It must come before New, which puts every other test into Base.
func In(t testing.TB, tier Tier) {
	t.Helper()
	tiers.Store(t.Name(), tier)
	switch selected := cmp.Or(Tier(os.Getenv("TEST_TIER")), Base); selected {
	case tier, "all":
	case Base, Matrix, Soak:
		t.Skipf("runs with TEST_TIER=%s or TEST_TIER=all", tier)
	default:
		t.Fatalf("TEST_TIER=%s names no tier", selected)
	}
}

// hasTier reports whether the test of this name, or one above it, has called In.
func hasTier(name string) bool {
	if _, ok := tiers.Load(name); ok {
		return true
	}
	i := strings.LastIndexByte(name, '/')
	return i >= 0 && hasTier(name[:i])
}

// EachJDK runs a parallel subtest for each feature release. The first is in Base, and the others in Matrix.
func EachJDK(t *testing.T, features []int, test func(t *testing.T, feature int)) {
	t.Parallel()
	for i, feature := range features {
		t.Run(fmt.Sprint("JDK ", feature), func(t *testing.T) {
			if i > 0 {
				In(t, Matrix)
			}
			t.Parallel()
			test(t, feature)
		})
	}
}
