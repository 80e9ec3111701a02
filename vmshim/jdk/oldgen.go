package jdk

import "strconv"

// RoomyStart makes the first heap as large as that with which archives are tested.
const RoomyStart = "-XX:InitialHeapSize=64m"

// startsCramped reports whether the old generation may start too small for the
// objects of linked classes. The serial collector does not grow it for them, and
// the JVM then exits. By default that is so on one CPU with under 4 GB.
func startsCramped(f flags, c collector, memory uint64) bool {
	if c != serial {
		return false
	}
	percent, err := strconv.ParseFloat(f["InitialRAMPercentage"], 64)
	if err != nil {
		percent = 100.0 / 64
	}
	initial := f.number("InitialHeapSize", 0)
	if initial == 0 {
		initial = uint64(float64(f.number("MaxRAM", memory)) * percent / 100)
	}
	young := f.number("NewSize", initial/(min(f.number("NewRatio", 2), initial)+1))
	return initial-min(young, initial) < 42*mib
}

// sizesItsStart reports whether the user has a say in the first heap, which [RoomyStart] would override or not cure.
func sizesItsStart(f flags) bool {
	return f.given("InitialHeapSize", "MinHeapSize", "InitialRAMPercentage", "NewSize", "NewRatio")
}
