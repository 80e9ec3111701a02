package jdk

import "strings"

// Traits is what differs between releases. It is plain data, fit for JSON.
type Traits struct {
	// LogTags selects the messages about archives. An unknown tag is fatal.
	LogTags []string
	// NoisyClassList: -XX:DumpLoadedClassList prints to stdout. See Record.
	NoisyClassList bool
	// NeedsCompressedOops: there is no sharing with ZGC or a large heap.
	NeedsCompressedOops bool
	// RAMFlagsLiftHeapLimit: -XX:MaxRAMPercentage and its kin can size the
	// heap beyond the reach of compressed oops.
	RAMFlagsLiftHeapLimit bool
	// OopsMargin is the most that a collector keeps back of the heap that
	// compressed oops reach, in bytes.
	OopsMargin uint64
	// SerialWhenSmall: the default collector on a small machine is not G1.
	SerialWhenSmall bool
	// HooksSeeVersions: for an archived class of a multi-release jar, agents
	// are given the bytes of the version in use rather than the base version.
	HooksSeeVersions bool
	// SkipsMissingEntries: a class path still fits an archive with entries
	// added that HotSpot cannot find.
	SkipsMissingEntries bool
	// NeedsPlainPaths: no class is archived from a jar whose path a URL would escape.
	NeedsPlainPaths bool

	CompactHeaders          bool // has -XX:+UseCompactObjectHeaders
	CompactHeadersByDefault bool
	ClassLinking            bool // has -XX:+AOTClassLinking
	RelocationMode          bool // has -XX:ArchiveRelocationMode, a diagnostic option
	Tier4Thresholds         bool // has the -XX:Tier4*Threshold options
	TrimNativeHeap          bool // has -XX:TrimNativeHeapInterval as a product option
}

const (
	oldestFeature = 11
	newestFeature = 25
)

// traitsOf is the table of releases. Each row says what changed since the one
// before, and a release between two rows takes the earlier.
func traitsOf(feature, update int) Traits {
	t := Traits{LogTags: []string{"cds*"}, Tier4Thresholds: true, NeedsPlainPaths: true, NoisyClassList: true, NeedsCompressedOops: true, OopsMargin: 32 * mib, SerialWhenSmall: true}
	if feature >= 17 {
		t.NoisyClassList = false
		t.NeedsCompressedOops = false
		t.RAMFlagsLiftHeapLimit = true
		t.RelocationMode = true
		t.SkipsMissingEntries = true
		t.TrimNativeHeap = feature == 17 && update >= 12
	}
	if feature >= 21 {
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
	return t
}

// Silence returns the option that keeps messages about archives off stdout,
// where the user has no logging of their own.
func (t Traits) Silence() string { return "-Xlog:" + strings.Join(t.LogTags, "=off,") + "=off" }

// Record returns the option that makes a JVM write the classes that it loads
// to file, for package classlist, and print nothing. The file must be writable,
// or the JVM warns or even fails to start. An error is a [Reason].
func (t Traits) Record(file string) (string, error) {
	if strings.Contains(file, "%p") || strings.Contains(file, "%t") || t.NoisyClassList && strings.Contains(file, `"`) {
		return "", Reason{
			"The JVM cannot write a class list to a path that holds %p, %t or a double quote.",
			"Move the cache to a folder with a plainer name.",
		}
	}
	if t.NoisyClassList {
		return `-Xlog:class+load:file="` + file + `":none:filecount=0`, nil
	}
	return "-XX:DumpLoadedClassList=" + file, nil
}

// Known reports whether the table covers this release.
func (j *JDK) Known() bool { return j.Feature <= newestFeature }
