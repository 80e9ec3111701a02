package view

import (
	"context"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"classfs/cache"
	"classfs/cache/procs"
)

// ArchiveCommand is the hidden subcommand by which the binary must print the name of the
// archive that fits a java which is opening a classpath's args. Its arguments are the cache,
// the process id, that link and the version's args. It runs as a process of its own, since
// it knows JVMs and reads this very mount.
const ArchiveCommand = "archive-for-args"

// archivedArgs is the file, beside an archive, that holds its version's args with the archive added.
const archivedArgs = "classpath.args"

// A Reader is the process that follows a link.
type Reader struct {
	PID, UID int
	// IsServer says that the server has come upon the link itself.
	IsServer bool
}

// archiveFor returns the archive that fits a reader of a classpath's args, or nil. A JVM that
// is given an archive of another JDK, or for other options, shares nothing at all.
func (v View) archiveFor(r Reader, ver *cache.Version) *cache.Archive {
	exe, _ := os.Readlink(procs.Process{PID: r.PID}.Path("exe"))
	if path.Base(exe) != "java" || r.UID != os.Geteuid() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	name, err := exec.CommandContext(ctx, "/proc/self/exe", ArchiveCommand, v.cache.Path(), strconv.Itoa(r.PID),
		path.Join(v.dir, "classpaths", ver.Classpath, "args"), path.Join(v.dir, "versions", ver.Name, "args")).Output()
	if err != nil {
		return nil
	}
	latest, err := v.cache.ReadView()
	if err != nil {
		return nil
	}
	if a, err := latest.Archives().Named(string(name)); err == nil && a.Version == ver.ID && v.isForMount(a) {
		return a
	}
	return nil
}

// isForMount reports whether an archive was built for its version's class path on this mount.
func (v View) isForMount(a *cache.Archive) bool {
	ver, err := v.ReadView.Versions().ByID(a.Version)
	return err == nil && checksJars(a) && slices.Equal(a.Recipe.ClassPath, ver.ClassPath(v.dir))
}

// versionArgs returns the arguments that run a version from the mount.
func (v View) versionArgs(ver *cache.Version) []string {
	args := slices.Concat(ver.Options, []string{"-cp", strings.Join(ver.ClassPath(v.dir), ":")})
	if ver.MainClass != "" {
		args = append(args, ver.MainClass)
	}
	return args
}
