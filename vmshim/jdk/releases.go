package jdk

import "strings"

// The releases that the table covers. A newer JDK takes the last row, and is then
// asked what it can do: see [JDK.Probe].
const (
	oldestFeature = 11
	newestFeature = 27
)

// TraitsOf is the table of releases, and the only place that tests a version. Each
// row says what has changed since the row before it. For a new release, add a row
// if anything differs, and raise newestFeature. That also lets mtime.go edit the release's
// archives, so compare its layout of the class path with HotSpot's source first.
func TraitsOf(feature, update int) Traits {
	t := Traits{
		LogTags: []string{"cds*"}, Syntax: Syntax{ExpandsAfterModule: true}, OopsMargin: 32 * mib, ArmBaseAlignment: 32 * gib,
		TierThresholds: true, NeedsPlainPaths: true, SkipsOldClasses: true, NoisyClassList: true, NeedsCompressedOops: true, SerialWhenSmall: true,
	}
	if feature >= 17 {
		t.Syntax = Syntax{NewerOptions: []string{"--enable-native-access"}}
		t.NoisyClassList = false
		t.SkipsOldClasses = false
		t.NeedsCompressedOops = false
		t.RAMFlagsLiftHeapLimit = true
		t.RelocationMode = true
		t.SkipsMissingEntries = true
		t.ComparesFiles = true
		t.ArchivesLambdas = true
		t.ArchivesCompiler = true
		t.TrimNativeHeap = feature == 17 && update >= 12
	}
	if feature >= 21 {
		t.Syntax.DisablesArgfiles = true
		t.OopsMargin = 512 * mib
		t.NeedsPlainPaths = false
		t.TrimNativeHeap = feature == 21 && update >= 4 || feature >= 23
	}
	if feature >= 25 {
		t.LogTags = append(t.LogTags, "aot*")
		t.OopsMargin = 32 * mib
		t.ArmBaseAlignment = 4 * gib
		t.AgentsSeeVersions = true
		t.CompactHeaders = true
		t.ClassLinking = true
		t.ProfilesFatJars = true
		t.DelaysProfiling = true
		t.LocationTable = true
		t.PairsByPosition = true
		t.ChecksUnusedFolders = true
	}
	if feature >= 26 {
		t.Syntax.NewerOptions = append(t.Syntax.NewerOptions, "--enable-final-field-mutation")
		t.DelaysProfiling = false
	}
	if feature >= 27 {
		t.IgnoresMaxRAM = true
		t.SerialWhenSmall = false
		t.CompactHeadersByDefault = true
		t.ProfilesFatJars = false
	}
	return t
}

// Newest returns the traits of the newest release in the table.
func Newest() Traits { return TraitsOf(newestFeature, 0) }

// Known reports whether the table covers this release.
func (j *JDK) Known() bool { return j.Feature <= newestFeature }

// Traits holds what differs between releases. It is plain data, which is stored as JSON after a probe.
type Traits struct {
	Syntax Syntax
	// LogTags selects the messages about archives. An unknown tag is fatal.
	LogTags []string
	// NoisyClassList says that -XX:DumpLoadedClassList prints to stdout, so a log must stand in for it.
	NoisyClassList bool
	// NeedsCompressedOops says that classes are not shared under ZGC or with a large heap.
	NeedsCompressedOops bool
	// RAMFlagsLiftHeapLimit says that -XX:MaxRAMPercentage and the like can size the
	// heap beyond the reach of compressed oops.
	RAMFlagsLiftHeapLimit bool
	// OopsMargin is the most that a collector keeps back of the heap that
	// compressed oops reach, in bytes.
	OopsMargin uint64
	// ArmBaseAlignment is what an archive's address must be a multiple of on arm64.
	ArmBaseAlignment uint64
	// IgnoresMaxRAM says that -XX:MaxRAM does not size the heap.
	IgnoresMaxRAM bool
	// SerialWhenSmall says that the default collector on a small machine is not G1.
	SerialWhenSmall bool
	// AgentsSeeVersions says that, for an archived class of a multi-release jar, an agent is shown
	// the version in use. Otherwise it is shown the base version, and the JVM crashes if there is none.
	AgentsSeeVersions bool
	// SkipsMissingEntries says that class path entries which do not exist are ignored
	// when the class path is compared with an archive's.
	SkipsMissingEntries bool
	// ComparesFiles says that this comparison goes by the files, however their paths are spelled.
	ComparesFiles bool
	// PairsByPosition says that it first looks for a jar at the same place in both class paths,
	// missing entries included. If there is none, it takes the application to have been moved.
	PairsByPosition bool
	// ChecksUnusedFolders says that it refuses an archive whose class path has a folder with
	// files in it, even if no class was archived from there on.
	ChecksUnusedFolders bool
	// ArchivesLambdas says that a class list can name lambdas.
	ArchivesLambdas bool
	// ArchivesCompiler says that a source file's launch can have an archive without a class path.
	ArchivesCompiler bool
	// SkipsOldClasses says that a dump leaves out class files from before Java 6.
	SkipsOldClasses bool
	// NeedsPlainPaths says that no class is archived from a jar whose path a URL would escape.
	NeedsPlainPaths bool
	// ProfilesFatJars says that an AOT cache can hold the classes of a fat jar's loader.
	ProfilesFatJars bool
	// DelaysProfiling says that a JVM which replays a profile waits 100 to 250 times as
	// long before it gathers statistics on a method that was lukewarm in training.
	DelaysProfiling bool
	// LocationTable says that an archive describes its jars as AOTClassLocation does.
	LocationTable bool

	CompactHeaders          bool // It has -XX:+UseCompactObjectHeaders.
	CompactHeadersByDefault bool
	ClassLinking            bool // It has -XX:+AOTClassLinking.
	RelocationMode          bool // It has -XX:ArchiveRelocationMode, a diagnostic option.
	TierThresholds          bool // It has the -XX:Tier* options that say when a method is compiled.
	TrimNativeHeap          bool // It has -XX:TrimNativeHeapInterval as a product option.
}

// Syntax holds what differs between releases in how java reads its arguments.
type Syntax struct {
	// NewerOptions lists the options since JDK 11 whose value may be the next argument.
	NewerOptions []string
	// DisablesArgfiles says that java accepts --disable-@files.
	DisablesArgfiles bool
	// ExpandsAfterModule says that java goes on expanding @argfiles after --module=NAME.
	ExpandsAfterModule bool
}

// MuteLogsOption returns the option that keeps messages about archives off stdout,
// where the user has no logging of their own.
func (t Traits) MuteLogsOption() string { return "-Xlog:" + strings.Join(t.LogTags, "=off,") + "=off" }

// Runs reports whether a JDK of this feature release can load a class file of this major version.
func Runs(feature int, major uint16) bool {
	const offset = 44
	return int(major) <= offset+feature
}

// CanArchive reports whether a dump takes a class file of this major version.
func (j *JDK) CanArchive(major uint16) bool {
	const java6 = 50
	return Runs(j.Feature, major) && (major >= java6 || !j.SkipsOldClasses)
}
