package jdk

import (
	"fmt"
	"math/rand/v2"
	"runtime"
)

// The options that an archive's path completes. An AOT cache can be given by
// either, but its profile counts only with the second.
const (
	ArchiveFlag  = "-XX:SharedArchiveFile="
	AOTCacheFlag = "-XX:AOTCache="
)

// Profiles reports whether this JDK can keep in an AOT cache which methods a run compiled.
// JDK 27 leaves the classes of a fat jar's loader out of such a cache, which costs more than that gains.
func (j *JDK) Profiles() bool { return j.Feature <= 26 && j.ClassLinking }

// Profile returns the options of a run that leaves, as it exits, the file that
// an AOT cache is made from. Its classes are listed in recording, as with
// [Traits.Record], since it may never get that far.
//
// The run stops at the compiler's second tier. A JVM that replays it compiles
// the same methods to that tier as soon as their classes are initialised: code
// that gathers no statistics, and so is faster than the third tier's. No option
// reaches that tier without losing the fourth.
func (j *JDK) Profile(file, recording string) ([]string, error) {
	record, err := LogLoads(recording) // -XX:DumpLoadedClassList is fatal beside the others
	return []string{
		record, "-XX:AOTMode=record", "-XX:AOTConfiguration=" + file, "-XX:TieredStopAtLevel=2", j.RandomBase(),
		"-XX:+DisplayVMOutputToStderr", // it announces the file
	}, err
}

// RandomBase returns the option that picks an archive's address. Launches map it
// where it says, so this is its address randomisation.
func (j *JDK) RandomBase() string {
	return fmt.Sprintf("-XX:SharedBaseAddress=%#x", randomBase(runtime.GOARCH, j.Feature))
}

// randomBase returns an address that HotSpot takes. It would use its default for another.
func randomBase(arch string, feature int) uint64 {
	const lowest, span = 1 << 40, 1 << 46
	step := uint64(4 * gib)
	if arch == "arm64" && feature < 25 {
		step = 32 * gib
	}
	return lowest + step*rand.Uint64N(span/step)
}
