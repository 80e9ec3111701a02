package jdk

import "strings"

// Traits is what differs between releases. It is plain data, fit for JSON.
type Traits struct {
	// LogTags selects the messages about archives. An unknown tag is fatal.
	LogTags []string
	// NoisyClassList: -XX:DumpLoadedClassList prints to stdout. See Record.
	NoisyClassList bool
	// OmitsCustomClasses: its class list lacks the classes of custom loaders,
	// though its archives can hold them.
	OmitsCustomClasses bool
	// NeedsCompressedOops: there is no sharing with ZGC or a large heap.
	NeedsCompressedOops bool
	// RAMFlagsLiftHeapLimit: -XX:MaxRAMPercentage and its kin can size the
	// heap beyond the reach of compressed oops.
	RAMFlagsLiftHeapLimit bool
	// OopsMargin is the most that a collector keeps back of the heap that
	// compressed oops reach, in bytes.
	OopsMargin uint64
	// IgnoresMaxRAM: -XX:MaxRAM does not size the heap.
	IgnoresMaxRAM bool
	// SerialWhenSmall: the default collector on a small machine is not G1.
	SerialWhenSmall bool
	// HooksSeeVersions: for an archived class of a multi-release jar, agents
	// are given the bytes of the version in use rather than the base version.
	HooksSeeVersions bool
	// SkipsMissingEntries: a class path still fits an archive with entries
	// added that HotSpot cannot find.
	SkipsMissingEntries bool
	// SkipsOldClasses: a dump leaves out class files from before Java 6.
	SkipsOldClasses bool
	// NeedsPlainPaths: no class is archived from a jar whose path a URL would escape.
	NeedsPlainPaths bool

	CompactHeaders          bool // has -XX:+UseCompactObjectHeaders
	CompactHeadersByDefault bool
	ClassLinking            bool // has -XX:+AOTClassLinking
	RelocationMode          bool // has -XX:ArchiveRelocationMode, a diagnostic option
	TierThresholds          bool // has the -XX:Tier* options that say when a method is compiled
	TrimNativeHeap          bool // has -XX:TrimNativeHeapInterval as a product option
}

const (
	oldestFeature = 11
	newestFeature = 27
)

// traitsOf is the table of releases. Each row says what changed since the one
// before, and a release between two rows takes the earlier.
func traitsOf(feature, update int) Traits {
	t := Traits{LogTags: []string{"cds*"}, TierThresholds: true, NeedsPlainPaths: true, SkipsOldClasses: true, NoisyClassList: true, NeedsCompressedOops: true, OopsMargin: 32 * mib, SerialWhenSmall: true}
	if feature >= 17 {
		t.NoisyClassList = false
		t.SkipsOldClasses = false
		t.OmitsCustomClasses = true
		t.NeedsCompressedOops = false
		t.RAMFlagsLiftHeapLimit = true
		t.RelocationMode = true
		t.SkipsMissingEntries = true
		t.TrimNativeHeap = feature == 17 && update >= 12
	}
	if feature >= 21 {
		t.OmitsCustomClasses = false
		t.OopsMargin = 512 * mib
		t.NeedsPlainPaths = false
		t.TrimNativeHeap = feature == 21 && update >= 4 || feature >= 23
	}
	if feature >= 25 {
		t.LogTags = append(t.LogTags, "aot*")
		t.OopsMargin = 32 * mib
		t.HooksSeeVersions = true
		t.CompactHeaders = true
		t.ClassLinking = true
	}
	if feature >= 27 {
		t.IgnoresMaxRAM = true
		t.SerialWhenSmall = false
		t.CompactHeadersByDefault = true
	}
	return t
}

// Silence returns the option that keeps messages about archives off stdout,
// where the user has no logging of their own.
func (t Traits) Silence() string { return "-Xlog:" + strings.Join(t.LogTags, "=off,") + "=off" }

// Known reports whether the table covers this release.
func (j *JDK) Known() bool { return j.Feature <= newestFeature }

// Archives reports whether a dump takes a class file of this major version.
func (j *JDK) Archives(major uint16) bool {
	const java6, java0 = 50, 44
	return int(major) <= java0+j.Feature && (major >= java6 || !j.SkipsOldClasses)
}
