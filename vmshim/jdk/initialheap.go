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

// mayResizeHeap reports whether the user has left it to G1 how the heap grows. The other
// collectors size their young generation by the initial heap, and would stay slow.
func mayResizeHeap(f flags, h heap) bool {
	return h.collector == g1 && !f.given(
		"InitialRAMPercentage", "InitialRAMFraction", "MaxRAM", "UseContainerSupport", "HeapBaseMinAddress",
		"NewSize", "MaxNewSize", "NewRatio", "OldSize", "G1NewSizePercent", "G1HeapRegionSize", "GCTimeRatio",
		"AlwaysPreTouch", "UseLargePages", "UseTransparentHugePages",
	)
}

// initialHeapOption returns the option that starts the heap small, or "".
func initialHeapOption(f flags, h heap, limits host.Limits) string {
	// The option also lets the default maximum grow beyond the reach of compressed oops.
	liftsMaximum := limits.HostMemory/4 > safeOopsHeap-2*gib && !f.given("MaxHeapSize")
	if !mayResizeHeap(f, h) || f.given("InitialHeapSize", "MinHeapSize") || limits.Memory/64 <= initialHeap || liftsMaximum {
		return ""
	}
	return initialShareFlag + strconv.FormatFloat(100*initialHeap/float64(limits.Memory), 'f', 4, 64)
}

// toolHeapOption is [initialHeapOption] for one of the JDK's tools. Those come with a tiny
// heap, which only a size overrides, and would spend their start growing it.
func toolHeapOption(f flags, h heap) string {
	if !mayResizeHeap(f, h) || f["InitialHeapSize"] != toolHeap || h.size < 2*initialHeap {
		return ""
	}
	return "-XX:InitialHeapSize=" + strconv.Itoa(initialHeap)
}
