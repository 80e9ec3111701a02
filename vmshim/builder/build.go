package builder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
	"classfs/jar"
	"classfs/vmshim/archive"
	"classfs/vmshim/classlist"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// errOutdated reports a job that events have overtaken. The next launch leaves another.
var errOutdated = errors.New("its files or its JDK have changed or are gone")

// A build makes the archive that one job asks for.
type build struct {
	cache   *cache.Cache
	sidecar sidecar.Dir
	digests *sidecar.DigestCache
	log     *slog.Logger
	job     *queue.Job
	spec    archive.Spec
	jdk     *jdk.JDK
	scratch string // It is the folder for files that the build does not keep.
	mirror  string // It stands in for the working folder, unless it is "".

	recorded        *classlist.List // It holds what the runs that left the job have loaded.
	earlier         *classlist.List // It is the class list of the spec's or the application's last archive.
	report          sidecar.BuildReport
	lastBuilt       time.Time // It is when the spec last got an archive, or zero.
	previousClasses int       // It counts the classes of the fitting archive that this one improves on.

	classPath classPath
	version   *cache.Version // It is nil if the cache does not hold the class path.
	inputs    []cache.Input

	// linkable and omitsVersioned start as the spec's, and take in what the runs have shown.
	linkable, omitsVersioned bool

	fat      *fatjar.Jar // It is nil unless the job is for a fat jar.
	fatFile  *jar.DiskFile
	bootJars []string
}

// build reports whether it made an archive.
func (b *builder) build(ctx context.Context, job *queue.Job, w queue.Work) (built bool, err error) {
	dir := b.queue.Sidecar
	x := &build{
		cache: b.cache, sidecar: dir, digests: dir.DigestCache(job.DigestsKey), log: b.log, job: job, spec: job.Spec,
		scratch: cache.ScratchPath(b.cache.Path(), "build"), report: dir.BuildReport(job.Spec.App()),
	}
	if x.jdk, err = jdk.Identify(job.Java); err != nil || x.jdk.Build != x.spec.JDK {
		return false, errOutdated
	}
	ReadProbe(dir, x.jdk)
	wanted, err := x.readLists(w)
	if wanted {
		x.report.Problem = ""
		err = x.run(ctx)
	}
	if isInterruption(ctx, err) {
		return false, err
	}
	if err != nil {
		x.report.Problem = fmt.Sprintf("The last build failed: %v.", err)
	}
	_ = dir.SetBuildReport(x.spec.App(), x.report) // A report is not worth a second failure.
	return wanted && err == nil, err
}

// isInterruption reports whether a build has ended for a reason that is no fault of its classes.
func isInterruption(ctx context.Context, err error) bool {
	return errors.Is(err, errPostponed) || errors.Is(err, errOutdated) || ctx.Err() != nil
}

func (x *build) run(ctx context.Context) (err error) {
	if err := errors.Join(os.RemoveAll(x.scratch), x.sidecar.Mkdir(x.scratch)); err != nil {
		return err
	}
	defer os.RemoveAll(x.scratch) //nolint:errcheck // Otherwise the next build does it.

	if x.spec.IsFat() {
		if x.fatFile, err = jar.OpenFile(x.spec.Jars[0].Real); err != nil {
			return errors.Join(errOutdated, err)
		}
		defer x.fatFile.Close()
		err = x.readFatJar(ctx)
	} else {
		err = x.readClassPath(ctx)
	}
	if err != nil {
		return err
	}
	list := x.allClasses()
	if err := x.checkAgents(list); err != nil {
		return err
	}
	room := 4<<20 + int64(list.Len())*(12<<10) // An archive and a ROM take about that much.
	if err := maintenance.RetryAfterGC(ctx, x.cache, room, func() error { return x.cache.CheckDisk(room) }); err != nil {
		return err
	}
	if err := x.makeArchive(ctx); err != nil {
		return err
	}
	return errors.Join(x.digests.Save(), x.cache.DropPages())
}

func (x *build) makeArchive(ctx context.Context) error {
	aotCache, err := x.tryProfile(ctx)
	if err != nil {
		return err
	}
	list := x.allClasses()
	if x.spec.IsFat() {
		if list, err = x.writeROM(ctx, list); err != nil {
			return err
		}
	}
	if aotCache != nil {
		return x.publish(ctx, append(x.inputs, x.fatInput()), aotCache, x.recorded)
	}
	var first error
	for _, d := range x.attempts(list) {
		inputs, err := x.withSources(d.list.Sources())
		if err != nil {
			return err
		}
		image, err := x.dumpUnchanged(ctx, d, inputs)
		if err == nil {
			if first != nil {
				x.report.Problem = fmt.Sprintf("The archive lacks %s, because %v.", d.omits, first)
			}
			x.earlier.Drop(image.notFound...) // What this version no longer has would only pile up.
			return x.publish(ctx, inputs, image, x.allClasses())
		}
		if isInterruption(ctx, err) {
			return err
		}
		if x.log.Warn("dump failed", "for", describe(x.spec), "error", err); first == nil {
			first = err
		}
	}
	return first
}

// attempts returns dumps that ask ever less of the JVM, down to the JDK's own classes.
func (x *build) attempts(list *classlist.List) []dump {
	paths := x.classPath.entries
	links := x.linkable && list.HasConstants()
	attempts := []dump{{list: list, classPath: paths, link: links}}
	if links {
		attempts = append(attempts, dump{list: list, classPath: paths, omits: "links between its classes"})
	}
	if len(x.classPath.unarchivable) > 0 {
		paths = paths[:len(paths)-1]
		attempts = append(attempts, dump{list: list, classPath: paths, omits: "the classes of a jar whose manifest lists a folder"})
	}
	builtIn := list.Clone()
	if builtIn.KeepSources(func(string) bool { return false }); builtIn.Len() < list.Len() {
		attempts = append(attempts, dump{list: builtIn, classPath: paths, omits: "the classes of custom class loaders"})
	}
	if len(paths) > 0 {
		attempts = append(attempts, dump{list: builtIn, omits: "all classes but the JDK's"})
	}
	return attempts
}
