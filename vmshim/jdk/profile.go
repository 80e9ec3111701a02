package jdk

import (
	"fmt"
	"math/rand/v2"
)

// The options that an archive's path completes. An AOT cache can be given by
// either, but its profile counts only with the second.
const (
	ArchiveFlag  = "-XX:SharedArchiveFile="
	AOTCacheFlag = "-XX:AOTCache="
)

// Profiles reports whether this JDK can keep in an AOT cache which methods a run compiled.
func (j *JDK) Profiles() bool { return j.Known() && j.ClassLinking }

// Profile returns the options of a run that leaves, as it exits, the file that
// an AOT cache is made from. Its classes are listed in recording, as with
// [Traits.Record], since it may never get that far.
//
// The run stops at the compiler's second tier. A JVM that replays it compiles
// the same methods to that tier as soon as their classes are initialised: code
// that gathers no statistics, and so is faster than the third tier's. No option
// reaches that tier without losing the fourth.
func Profile(file, recording string) ([]string, error) {
	record, err := LogLoads(recording) // -XX:DumpLoadedClassList is fatal beside the others
	return []string{
		record, "-XX:AOTMode=record", "-XX:AOTConfiguration=" + file, "-XX:TieredStopAtLevel=2", RandomBase(),
		"-XX:+DisplayVMOutputToStderr", // it announces the file
	}, err
}

// RandomBase returns the option that picks an archive's address. Launches map it
// where it says, so this is its address randomisation: a multiple of 4 GiB,
// which suits every architecture.
func RandomBase() string {
	return fmt.Sprintf("-XX:SharedBaseAddress=%#x", (1<<8+rand.Uint64N(1<<14))<<32)
}
