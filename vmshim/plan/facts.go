package plan

import (
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/jar"
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
)

// A Goal is what a launch is for.
type Goal int

// The goals. From Record on, the run records its classes whatever that costs. From
// Train on, the caller hands the recording to the builder once the run is over.
const (
	Start         Goal = iota // It starts the application, and records when that pays.
	NoRecording               // It only starts the application.
	Record                    // It is one JVM of a command that is being trained.
	Train                     // It trains an archive.
	TrainProfile              // It trains an AOT cache where that pays, and else an archive.
	TrainPortable             // It trains an archive even if there is an AOT cache.
)

// Facts is all that [Decide] knows. What takes time to find out is a function,
// which a hit seldom calls. No function changes anything.
type Facts struct {
	Goal Goal
	// Program is java or one of its JDK's tools, and Args are the user's arguments for it.
	Program string
	IsTool  bool
	Args    []string
	Env     cmdline.Environment
	// Home is the JDK home of ours through which the program was started, or "".
	Home string

	Now  time.Time
	Seed uint64 // It is a random number.
	// ProcessName returns a name for this process that no other has.
	ProcessName func() string

	// Err is why the inspection has stopped early. The fields below it are then incomplete.
	Err     error
	JDK     *jdk.JDK
	Command *cmdline.Command
	Limits  host.Limits
	Fit     jdk.Fit
	// NoArchive is why the options rule an archive out, or nil.
	NoArchive error
	// Jars is the class path up to FirstNonJar, the first entry that HotSpot cannot archive.
	Jars            []archive.File
	FirstNonJar     string
	Modules, Agents []archive.File
	// Skipped counts the missing entries in front of Jars.
	Skipped int
	// DigestsKey names the digest cache of these files.
	DigestsKey string

	// Own is the user's cache and Base the read-only one below it. Each is nil
	// if there is none, or if it cannot be used for the reason beside it.
	Own, Base       *Cache
	OwnErr, BaseErr error

	// FirstJar reads the first of Jars.
	FirstJar func() (FirstJar, error)
	// FatJar returns nil if that is no Spring Boot fat jar. An error may be [fatjar.Unsupported].
	FatJar func() (*FatJar, error)
	// BootAgent returns an agent that extends the boot class path, or "".
	BootAgent func() string
	// OnOtherVolume reports whether the working folder is on another volume than the user's cache.
	OnOtherVolume func() bool
	// CanLog reports whether the disk and ulimit -f leave room for a JVM's log.
	CanLog func() bool
	// CanDetach reports whether a helper process can run beside the application.
	CanDetach func() bool
}

// A FirstJar is what the first jar of a class path holds.
type FirstJar struct {
	Manifest   jar.Manifest
	HasClasses bool
}

// A FatJar is one whose loader can get an index.
type FatJar struct {
	Digest   cache.Digest
	Stamp    cache.Stamp // It is the stamp of the file that was read.
	BootJars []sidecar.Copy
}

// A Cache is a cache as a launch finds it.
type Cache struct {
	Path     string
	Sidecar  sidecar.Dir
	Mount    string // It is empty unless the cache is mounted and the mount may be used.
	Writable bool
	Contents Contents
}

// Root returns the folder below which JVMs find the cache's archives.
func (c *Cache) Root() string {
	if c.Mount != "" {
		return c.Mount
	}
	return c.Sidecar.Path()
}

// Contents answers questions about one cache and its sidecar.
type Contents interface {
	// ArchiveForSpec returns the archive with a spec key, or [cache.ErrNotFound].
	ArchiveForSpec(key string) (*cache.Archive, error)
	// ArchiveOfApp returns an application's latest archive, or [cache.ErrNotFound].
	ArchiveOfApp(app string) (*cache.Archive, error)
	// ArchivesByAge returns all archives, the oldest first.
	ArchivesByAge() ([]*cache.Archive, error)
	// Changed returns the path of an input that is not as the archive needs it, or "".
	Changed(a *cache.Archive) string

	// Image returns the plain copy of an archive.
	Image(a *cache.Archive) sidecar.Copy
	// ROM returns the uncompressed classes that go with a fat jar's archive, if the sidecar has them.
	ROM(a *cache.Archive) (sidecar.Copy, bool)
	// Index returns the fat jar's index for a folder of the sidecar. It refers to rom, which may be zero.
	Index(folder string, rom sidecar.Copy) (sidecar.Copy, error)
	// Missing returns those of copies that the sidecar lacks.
	Missing(copies []sidecar.Copy) []sidecar.Copy
	// CheckRoom reports a cache that has no room for size more bytes.
	CheckRoom(size int64) error
	// CheckMemory reports a cache in memory in which size more bytes would starve the application.
	CheckMemory(size int64) error

	// CrashTime returns when a JVM has crashed on an archive, or the zero time.
	CrashTime(a *cache.Archive) time.Time
	// IsUnchecked reports whether no run has yet shown if an archive lacks classes.
	IsUnchecked(a *cache.Archive) bool
	// Usage sums up the launches with a spec key.
	Usage(key string) sidecar.Usage
	// Backlog returns what the builder's queue holds for a spec.
	Backlog(spec archive.Spec) Backlog
	// BuildReport says how well an application's archive serves it.
	BuildReport(app string) sidecar.BuildReport
}

// A Backlog is what the builder's queue holds for one spec.
type Backlog struct {
	Queued bool
	// Unread counts the recordings that the builder has yet to read.
	Unread int
	// Failure says why the last build failed, and Retry when to try again.
	Failure string
	Retry   time.Time
	// MayBuildOnFirstSight says that the spec would be built on first sight.
	MayBuildOnFirstSight bool
}
