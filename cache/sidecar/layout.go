package sidecar

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"time"

	"classfs/cache"
)

// The folders of a sidecar. Their names are part of the stored format.
const (
	// Archives and VMs hold plain copies under the paths that they have below a mount.
	// So does Jars, which only the first version has written.
	Jars     = "jars"
	Archives = "aot"
	VMs      = "vm"
	// Indexes holds the indexes and ROMs of fat jars, and Loaders the jars that read them.
	Indexes = "index"
	Loaders = "loader"
	// Queues holds the work that each user has left for the builder.
	Queues = "spool"
	// FirstSeen has a file for each command that got an archive on first sight and has not come again.
	FirstSeen = "unproven"
	// Probes holds what JDKs that are newer than classfs have said of themselves.
	Probes = "jdks"
	// Snapshots holds snapshots, and is never shared. See package snapstore.
	Snapshots = "snapshots"

	apps     = "apps"  // It holds each application's name, and how its last build went.
	counters = "tally" // Each file's size is a count.
	digests  = "seen"  // It holds the files of DigestCache.
	uses     = "used"  // Each file has a byte for each use.
)

// The locks of a sidecar: the one builder holds the first, and whoever waits for it shares the second.
const (
	BuilderLock = "builder.lock"
	WaitingLock = "waiting.lock"
)

// Unfinished ends the name of a file in a queue that its writer has yet to hand over.
const Unfinished = ".part"

// tempPrefix begins the name of a file that is being written.
const tempPrefix = ".new-"

// CopyFolders lists the folders whose subfolders are evicted as a whole.
var CopyFolders = []string{Jars, Archives, Indexes, VMs}

// UserQueue returns this user's folder below Queues. In a shared cache nobody builds
// for another user, whose files they may not be able to read.
func UserQueue() string { return Queues + "/" + strconv.Itoa(os.Geteuid()) }

// IndexFolder returns the folder for the index of a fat jar while its spec key has
// no archive. A collection keeps it only while it is in use.
func IndexFolder(specKey string) string { return Indexes + "/" + specKey }

// ROMFolder returns the folder for the ROM and the index that go with a fat jar's archive.
func ROMFolder(a *cache.Archive) string { return IndexFolder(a.SpecKey + "-" + a.List.Digest.Short()) }

// eachFile calls visit for each file whose name below the sidecar matches a pattern.
func (d Dir) eachFile(pattern string, visit func(name string, info fs.FileInfo)) {
	names, _ := fs.Glob(os.DirFS(d.path), pattern) // A missing folder holds none.
	for _, name := range names {
		if info, err := os.Lstat(d.Path(name)); err == nil {
			visit(name, info)
		}
	}
}

// Sweep removes the usage, digest and queue files that have not changed for a month,
// and the files that killed processes have left half written.
func (d Dir) Sweep() error {
	const day, month = 24 * time.Hour, 30 * 24 * time.Hour
	var errs []error
	for pattern, age := range map[string]time.Duration{
		uses + "/*": month, digests + "/*": month, Queues + "/*/*": month, FirstSeen + "/*": month,
		Queues + "/*/*" + Unfinished + "*": day, "*/" + tempPrefix + "*": time.Hour, "*/*/" + tempPrefix + "*": time.Hour,
	} {
		d.eachFile(pattern, func(name string, info fs.FileInfo) {
			// The builder gives the mtime 0 to the files of a JVM that still runs.
			if time.Since(info.ModTime()) > age && info.ModTime().Unix() != 0 {
				errs = append(errs, os.RemoveAll(d.Path(name)))
			}
		})
	}
	return errors.Join(errs...)
}
