package jdk

import (
	"slices"
	"strconv"
	"strings"
)

// The options that an archive's path completes. An AOT cache can be given by
// either, but its profile counts only with the second.
const (
	ArchiveFlag  = "-XX:SharedArchiveFile="
	AOTCacheFlag = "-XX:AOTCache="
)

// HomeFlag begins the option that has a JVM report another folder as its home.
const HomeFlag = "-Djava.home="

const (
	unlockDiagnostic = "-XX:+UnlockDiagnosticVMOptions"
	lockDiagnostic   = "-XX:-UnlockDiagnosticVMOptions"
	noRelocation     = "-XX:ArchiveRelocationMode=0"
	trimNativeHeap   = "-XX:TrimNativeHeapInterval=5000"
)

// AddedPrefixes returns the beginning of each option that [JDK.RunOptions] can add.
func AddedPrefixes() []string {
	return []string{
		ArchiveFlag, AOTCacheFlag, "-Xlog:cds*=off", logLoadsFlag, classListFlag, onCrashFlag,
		minHeapForLinking, initialShareFlag, unlockDiagnostic, lockDiagnostic, noRelocation, trimNativeHeap, tierPrefix,
	}
}

// UserOptions holds a command's own JVM options from all sources, in the order in which HotSpot applies them.
type UserOptions struct {
	All []string
	// Late is how many of the last ones take effect after those that are put in front of the arguments.
	Late int
}

func (u UserOptions) early() []string { return u.All[:len(u.All)-u.Late] }

// sets reports whether the user gives a -XX flag whose name starts with one of prefixes.
func (u UserOptions) sets(prefixes ...string) bool {
	return slices.ContainsFunc(u.All, func(option string) bool {
		flag, ok := strings.CutPrefix(option, "-XX:")
		return ok && HasAnyPrefix(strings.TrimLeft(flag, "+-"), prefixes...)
	})
}

// HasAnyPrefix reports whether an option starts with one of prefixes.
func HasAnyPrefix(option string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(option, p) })
}

// A Run says what the JVM of one launch is to do beyond the user's command. Each path may be empty.
type Run struct {
	User UserOptions
	Fit  Fit
	CPUs int
	// IsTool says that the program is one of the JDK's tools.
	IsTool bool

	// Archive is the file to map, and CrashMarker the file to make if the JVM then crashes.
	Archive, CrashMarker string
	// AOTCache says that Archive holds a profile.
	AOTCache bool
	// ClassList and LoadLog are the files to record the loaded classes in.
	ClassList, LoadLog string
	// Profile is the file to leave for an AOT cache, at the address that Seed picks.
	Profile string
	Seed    uint64
}

// RunOptions returns the options to put in front of the user's. An error is a [Refusal].
func (j *JDK) RunOptions(r Run) ([]string, error) {
	if r.Profile != "" {
		return j.profileOptions(r)
	}
	var options []string
	replays := r.AOTCache && r.ClassList == "" // A JVM cannot both replay a profile and record.
	if r.Archive != "" {
		options = j.archiveOptions(r, replays)
	}
	options = append(options, j.compilerOptions(r, replays)...)
	initial := r.Fit.InitialHeap
	if r.IsTool {
		initial = r.Fit.ToolHeap
	}
	if initial != "" {
		options = append(options, initial)
	}
	// This returns the tens of megabytes that the compilers free after start-up, which malloc would keep.
	if j.TrimNativeHeap && !r.User.sets("TrimNativeHeapInterval") {
		options = append(options, trimNativeHeap)
	}
	if r.ClassList == "" {
		return options, nil
	}
	record, err := j.Record(r.ClassList)
	options = append(options, record)
	if log, err := logLatestLoads(r.LoadLog); r.LoadLog != "" && err == nil {
		options = append(options, log)
	}
	return options, err
}

func (j *JDK) archiveOptions(r Run, replays bool) []string {
	flag := ArchiveFlag
	if replays {
		flag = AOTCacheFlag
	}
	options := append(r.User.MuteLogs(j.LogTags...), flag+r.Archive)
	// By default the JVM moves an archive, and so writes to most of its pages, which are
	// then no longer shared. The builder has chosen the address at random instead.
	if j.RelocationMode {
		options = append(options, unlockDiagnostic, noRelocation)
		if replays {
			options = append(options, j.replayOptions(r.User)...)
		}
		if !slices.Contains(r.User.early(), unlockDiagnostic) {
			options = append(options, lockDiagnostic) // The user's own options are judged as before.
		}
	}
	if r.CrashMarker != "" {
		options = append(options, markOnCrash(r.CrashMarker))
	}
	if r.Fit.NeedsMinHeap {
		options = append(options, minHeapForLinking)
	}
	return options
}

// profileOptions has a run leave, as it exits, the file that an AOT cache is made
// from. The run also lists its classes, since it may never get that far.
//
// It stops at the compiler's second tier. A JVM that replays it compiles the
// same methods to that tier as soon as their classes are initialised. That code
// gathers no statistics, and so is faster than the third tier's. No flag
// selects the second tier while keeping the fourth.
func (j *JDK) profileOptions(r Run) ([]string, error) {
	record, err := logAllLoads(r.ClassList) // -XX:DumpLoadedClassList is fatal beside the other options.
	return append(r.User.MuteLogs(j.LogTags...),
		record, "-XX:AOTMode=record", "-XX:AOTConfiguration="+r.Profile, "-XX:TieredStopAtLevel=2", j.baseAddress(r.Seed),
		"-XX:+DisplayVMOutputToStderr", // The JVM announces the file.
	), err
}

// CanProfile reports whether a fat jar's run with these options can be made into an AOT cache.
func (j *JDK) CanProfile(fit Fit, user UserOptions) bool {
	return j.ProfilesFatJars && fit.Linkable && !user.tunesCompilers()
}

// MachineOptions returns the options that make a JVM here size itself as it would with
// this many CPUs and, if forMemory, with the memory that fit was made for.
func MachineOptions(fit Fit, cpus int, forMemory bool) (options []string) {
	if cpus > 0 {
		options = append(options, "-XX:ActiveProcessorCount="+strconv.Itoa(cpus))
	}
	// If it were told of a larger heap, a JVM would give up the compressed oops that it keeps by itself.
	if forMemory && fit.HeapSize > 0 && fit.HeapSize <= safeOopsHeap {
		options = append(options, "-XX:MaxHeapSize="+strconv.FormatUint(fit.HeapSize, 10))
	}
	return options
}

// Advice returns a sentence about an option that would help but is not safe to add, or "".
func (j *JDK) Advice(user UserOptions) string {
	if j.CompactHeaders && !j.CompactHeadersByDefault && !user.sets("UseCompactObjectHeaders") {
		return "-XX:+UseCompactObjectHeaders would shrink the heap. It is not added, because code that uses Unsafe can tell."
	}
	return ""
}
