package jdk

import (
	"strconv"

	"classfs/vmshim/host"
)

const (
	mib = 1 << 20
	gib = 1 << 30

	defaultAlignment = 8

	// safeOopsHeap is a size of heap that compressed oops reach under any collector.
	safeOopsHeap = 30 * gib
)

// A collector is named by the flag that selects it.
type collector string

const (
	g1       collector = "UseG1GC"
	serial   collector = "UseSerialGC"
	parallel collector = "UseParallelGC"
	zgc      collector = "UseZGC"
)

var collectors = []collector{g1, serial, zgc, parallel, "UseShenandoahGC", "UseEpsilonGC", "UseConcMarkSweepGC"}

// A heap is the kind of heap that a JVM will set up.
type heap struct {
	collector      collector
	size           uint64 // roughly
	alignment      uint64
	compressedOops bool
	compactHeaders bool
}

// predictHeap follows HotSpot's ergonomics, in gcConfig.cpp and arguments.cpp.
func (t Traits) predictHeap(f flags, limits host.Limits) (heap, error) {
	if f.off("UseContainerSupport") {
		limits.CPUs, limits.Memory, limits.InnermostMemory = limits.HostCPUs, limits.HostMemory, limits.HostMemory
	}
	if t.IgnoresMaxRAM {
		delete(f, "MaxRAM")
	}
	h := heap{
		collector:      t.collector(f, limits),
		size:           heapSize(f, limits.Memory),
		alignment:      f.number("ObjectAlignmentInBytes", defaultAlignment),
		compactHeaders: f.on("UseCompactObjectHeaders") || t.CompactHeadersByDefault && !f.off("UseCompactObjectHeaders"),
	}
	if h.collector == zgc || f.off("UseCompressedOops") {
		return h, nil
	}
	// The collector keeps back a part of what compressed oops reach, and JDKs
	// disagree on whether the limits of a cgroup's ancestors count.
	reach, keptBack := h.alignment<<32, max(t.OopsMargin, f.number("G1HeapRegionSize", 0))
	h.compressedOops = t.oopsReach(f, limits.Memory, reach-1)
	if h.compressedOops != t.oopsReach(f, max(limits.Memory, limits.InnermostMemory), reach-keptBack) {
		return heap{}, NoArchive{Refusal{
			"The heap may end up on either side of the limit for compressed oops.",
			"Give -Xmx a value of at most 31g, or add -XX:-UseCompressedOops.",
		}}
	}
	return h, nil
}

func (t Traits) collector(f flags, limits host.Limits) collector {
	for _, c := range collectors {
		if f.on(string(c)) {
			return c
		}
	}
	cpus := f.number("ActiveProcessorCount", 0)
	if cpus == 0 {
		cpus = uint64(limits.CPUs)
	}
	server := cpus >= 2 && limits.Memory >= 2*gib-256*mib || f.on("AlwaysActAsServerClassMachine")
	if t.SerialWhenSmall && (!server || f.on("NeverActAsServerClassMachine")) {
		return serial
	}
	return g1
}

// oopsReach reports whether the heap will be at most reach bytes, on a machine
// with this much memory.
func (t Traits) oopsReach(f flags, memory, reach uint64) bool {
	if max(f.number("MaxHeapSize", 0), f.number("InitialHeapSize", 0), f.number("MinHeapSize", 0)) > reach {
		return false
	}
	// Left to itself, HotSpot shrinks the heap to keep compressed oops.
	lifted := t.RAMFlagsLiftHeapLimit && !f.given("MaxHeapSize", "UseCompressedOops") &&
		f.given("MaxRAM", "MaxRAMPercentage", "MinRAMPercentage", "InitialRAMPercentage",
			"MaxRAMFraction", "MinRAMFraction", "InitialRAMFraction")
	return !lifted || heapSize(f, memory)+max(f.number("HeapBaseMinAddress", 0), 2*gib) <= reach
}

// heapSize returns the heap's maximum size, before any shrinking.
func heapSize(f flags, memory uint64) uint64 {
	percent, err := strconv.ParseFloat(f["MaxRAMPercentage"], 64)
	if err != nil {
		percent = 100 / float64(max(f.number("MaxRAMFraction", 4), 1))
	}
	// A small machine gives up to half of its memory.
	const small = 126 * mib
	memory = f.number("MaxRAM", memory)
	size := max(uint64(float64(memory)*percent/100), min(memory/2, small))
	if limit := f.number("ErgoHeapSizeLimit", 0); limit != 0 {
		size = min(size, limit)
	}
	return f.number("MaxHeapSize", size)
}
