package jdk

import (
	"strconv"

	"classfs/vmshim/host"
)

// Up to JDK 25 the heap starts at a 64th of the memory, and G1 fills much of that before it
// collects. Without an archive, the growing metaspace forces early collections, after
// which it shrinks. With one nothing does, and a start would touch hundreds of megabytes
// for garbage. G1 grows a small heap as soon as it spends 1% of its time collecting.
const initialHeap = 64 * mib

// A share, unlike a size, cannot conflict with the -Xmx of a child JVM that copies our options.
const initialShareFlag = "-XX:InitialRAMPercentage="

const initialSizeFlag = "-XX:InitialHeapSize="

// initialHeapOption returns the option that sizes the heap at the start, or "". The JDK's
// tools come with 8 MiB, which only a size overrides, and would spend their start growing it.
func (r Run) initialHeapOption() string {
	if r.IsTool && r.Fit.HeapSize >= 2*initialHeap {
		return initialSizeFlag + strconv.Itoa(initialHeap)
	}
	return r.Fit.InitialHeap
}

// smallHeapOption returns the option that starts the heap small, or "". The other
// collectors size their young generation by the initial heap, and would stay slow.
func smallHeapOption(f flags, h heap, limits host.Limits) string {
	// The option also lets the default maximum grow beyond the reach of compressed oops.
	liftsMaximum := limits.HostMemory/4 > safeOopsHeap-2*gib && !f.given("MaxHeapSize")
	if h.collector != g1 || limits.Memory/64 <= initialHeap || liftsMaximum || f.given(
		"InitialHeapSize", "MinHeapSize", "InitialRAMPercentage", "InitialRAMFraction", "MaxRAM", "UseContainerSupport",
		"NewSize", "MaxNewSize", "NewRatio", "OldSize", "G1NewSizePercent", "G1HeapRegionSize", "GCTimeRatio",
		"AlwaysPreTouch", "UseLargePages",
	) {
		return ""
	}
	return initialShareFlag + strconv.FormatFloat(100*initialHeap/float64(limits.Memory), 'f', 4, 64)
}
