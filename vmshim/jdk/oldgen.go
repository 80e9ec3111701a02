package jdk

import (
	"slices"
	"strconv"
)

// A JVM exits if the objects of linked classes do not fit into its old
// generation. So such archives are tested with the least room that a launch gets.

// RoomyStart makes the first heap as large as that with which archives are tested.
const RoomyStart = "-XX:InitialHeapSize=64m"

// leastOld is the old generation of [RoomyStart].
const leastOld = 42 * mib

// Tightest returns a [Fit.Load] with the collector that has the least room for linked classes.
func Tightest(load []string) []string {
	return slices.Concat([]string{"-XX:+" + string(serial)}, slices.DeleteFunc(slices.Clone(load), func(option string) bool {
		return slices.ContainsFunc(collectors, func(c collector) bool { return option == "-XX:+"+string(c) })
	}))
}

// startsCramped reports whether the old generation may start too small. The
// serial collector does not grow it for an archive. By default that is so on one
// CPU with under 4 GB.
func startsCramped(f flags, h heap, memory uint64) bool {
	percent, err := strconv.ParseFloat(f["InitialRAMPercentage"], 64)
	if err != nil {
		percent = 100.0 / 64
	}
	initial := f.number("InitialHeapSize", 0)
	if initial == 0 {
		initial = uint64(float64(f.number("MaxRAM", memory)) * percent / 100)
	}
	return h.collector == serial && oldGeneration(f, min(initial, h.size)) < leastOld
}

// staysCramped reports whether the old generation may be too small even with [RoomyStart].
func staysCramped(f flags, h heap) bool {
	return h.cramped && f.given("InitialHeapSize", "MinHeapSize", "InitialRAMPercentage", "NewSize", "MaxNewSize", "NewRatio") ||
		h.collector == parallel && oldGeneration(f, h.size) < leastOld
}

// oldGeneration returns the least that the young generation leaves of a heap of this size.
func oldGeneration(f flags, size uint64) uint64 {
	young := f.number("NewSize", size/(min(f.number("NewRatio", 2), size)+1))
	return size - min(max(young, f.number("MaxNewSize", 0)), size)
}
