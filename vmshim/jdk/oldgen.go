package jdk

import "slices"

// A JVM exits if the objects of linked classes do not fit into its old generation,
// which the serial collector does not grow for them. So such archives are tested
// with the least room that a launch gets. A launch gets that room whatever memory
// and collector we predict for it, since the prediction may be wrong.

// minHeapForLinking makes the initial heap at least as large as that with which archives are tested.
const minHeapForLinking = "-XX:MinHeapSize=64m"

// leastOld is the old generation of [minHeapForLinking].
const leastOld = 42 * mib

// WithSerialGC returns a [Fit.Load] with the collector that has the least room for linked classes.
func WithSerialGC(load []string) []string {
	return slices.Concat([]string{"-XX:+" + string(serial)}, slices.DeleteFunc(slices.Clone(load), func(option string) bool {
		return slices.ContainsFunc(collectors, func(c collector) bool { return option == "-XX:+"+string(c) })
	}))
}

// roomForLinked reports whether the heap is sure to hold linked classes' objects,
// and whether that takes [minHeapForLinking].
func roomForLinked(f flags, h heap) (room, needsMinHeap bool) {
	switch {
	case h.size < 128*mib || h.collector == zgc:
		return false, false
	case f.on(string(parallel)):
		return oldGeneration(f, h.size) >= leastOld, false
	case h.collector != serial && f.on(string(h.collector)):
		return true, false
	case f.given("InitialHeapSize", "MinHeapSize", "NewSize", "MaxNewSize", "NewRatio"):
		return oldGeneration(f, f.number("InitialHeapSize", 0)) >= leastOld, false
	}
	return true, true
}

// oldGeneration returns the least that the young generation leaves of a heap of this size.
func oldGeneration(f flags, size uint64) uint64 {
	young := f.number("NewSize", size/(min(f.number("NewRatio", 2), size)+1))
	return size - min(max(young, f.number("MaxNewSize", 0)), size)
}
