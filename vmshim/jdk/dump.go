package jdk

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Dump asks a JVM to write an archive from a class list.
type Dump struct {
	Options        []string // They come from [Fit.Dump].
	Archive        string
	ClassList, Log string
	// Link has the classes linked ahead of time.
	Link bool
	// Trace adds to the log which class has caused which to be loaded.
	Trace bool
	// Seed picks the archive's address.
	Seed uint64
}

// DumpOptions returns the options that shape a dump's archive, and then all of its options.
func (j *JDK) DumpOptions(d Dump) (layout, all []string, err error) {
	layout = slices.Clone(d.Options)
	if d.Link {
		layout = append(layout, "-XX:+AOTClassLinking")
	}
	if j.RelocationMode {
		layout = append(layout, j.baseAddress(d.Seed))
	}
	log, err := logAllLoads(d.Log)
	if d.Trace {
		log = strings.Replace(log, ":file=", ",class+resolve=debug:file=", 1)
	}
	return layout, append([]string{"-Xshare:dump", "-XX:SharedClassListFile=" + d.ClassList, ArchiveFlag + d.Archive, log}, layout...), err
}

// DefaultDumpOptions returns the options that give a runtime image its own archive.
func DefaultDumpOptions() []string { return []string{"-XX:+" + string(g1), "-Xmx128m", "-Xshare:dump"} }

// DefaultClassList returns the path of the list from which the JDK's own archive was dumped.
func (j *JDK) DefaultClassList() string { return filepath.Join(j.Home, "lib", "classlist") }

// AssembleOptions returns the options that make an AOT cache from the profile of a run.
func AssembleOptions(profile, aotCache string) []string {
	return []string{
		"-XX:AOTMode=create", "-XX:AOTConfiguration=" + profile, AOTCacheFlag + aotCache,
		unlockDiagnostic, "-XX:-AOTAdapterCaching", // Machine code would tie the cache to this CPU.
	}
}

// RequireOptions returns the options of a JVM that fails unless it can use an archive.
// It is short-lived, and does without the optimising compiler.
func RequireOptions(archive string) []string {
	return []string{"-Xshare:on", ArchiveFlag + archive, "-XX:TieredStopAtLevel=1"}
}

// NoFilesOptions returns the options of a JVM that leaves no file behind, even if it crashes.
func NoFilesOptions() []string {
	return []string{"-XX:-UsePerfData", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=/dev/null"}
}

// Crashed reports whether a JVM's output ends in HotSpot's report of a crash.
func Crashed(output []byte) bool {
	return bytes.Contains(output, []byte("A fatal error has been detected"))
}

// RejectedLine returns the number, from 1, of the line of its class list at which a dump has ended, or 0.
func RejectedLine(output []byte) int {
	match := regexp.MustCompile(`while processing class list file .* (\d+):\d+\.`).FindSubmatch(output)
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(string(match[1]))
	return line
}

// baseAddress returns the option that picks an archive's address. Launches map it
// where it says, so a random seed gives it address randomisation.
func (t Traits) baseAddress(seed uint64) string {
	return fmt.Sprintf("-XX:SharedBaseAddress=%#x", t.alignedAddress(runtime.GOARCH, seed))
}

func (t Traits) alignedAddress(arch string, seed uint64) uint64 {
	const lowest, span = 1 << 40, 1 << 46
	step := uint64(4 * gib) // HotSpot would use its default in the place of an unaligned address.
	if arch == "arm64" {
		step = t.ArmBaseAlignment
	}
	return lowest + step*(seed%(span/step))
}
