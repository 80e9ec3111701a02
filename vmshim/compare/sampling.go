package compare

import (
	"iter"
	"slices"
)

// Turns yields the index of each of n contenders once in every round. Each round
// begins one contender later, so that none always has the same place.
func Turns(n, rounds int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n * rounds {
			if !yield((i/n + i) % n) {
				return
			}
		}
	}
}

// Median returns the median of values, which must not be empty.
func Median[T int64 | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
