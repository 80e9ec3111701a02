package builder

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
	"classfs/jar"
	"classfs/vmshim/classlist"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// errOutdated reports a job that events have overtaken. The next launch leaves another.
var errOutdated = errors.New("its files or its JDK have changed or are gone")

// A build makes the archives that one job asks for.
type build struct {
	*builder
	*queue.Job
	jdk     *jdk.JDK
	digests *sidecar.DigestCache
	dir     string // for scratch files
	mirror  string // what stands in for the working folder, if anything

	recorded *classlist.List // by the runs that left the job
	earlier  *classlist.List // of the slot's or the application's last archive

	version *cache.Version // nil if the cache does not hold the class path
	spelled []string       // the class path of the dump
	jars    []string       // all that it leads to, by absolute paths
	inputs  []cache.Input

	fat     *fatjar.Jar // nil unless the job is for one
	fatFile *jar.DiskFile
}

// build reports whether it made an archive.
func (b *builder) build(ctx context.Context, job *queue.Job, w queue.Work) (built bool, err error) {
	x := &build{builder: b, Job: job, digests: b.queue.Sidecar.DigestCache(job.DigestCache), dir: cache.ScratchPath(b.cache.Path(), "build")}
	if x.jdk, err = jdk.Identify(job.Java); err != nil || x.jdk.Build != job.Build {
		return false, errOutdated
	}
	Recall(b.queue.Sidecar, x.jdk)
	if wanted, err := x.readLists(w); err != nil || !wanted {
		return false, err
	}
	if err := errors.Join(os.RemoveAll(x.dir), b.queue.Sidecar.Mkdir(x.dir)); err != nil {
		return false, err
	}
	defer os.RemoveAll(x.dir) //nolint:errcheck // else the next build does it

	if job.IsFat() {
		file, err := x.surveyFatJar(ctx)
		if err != nil {
			return false, err
		}
		defer file.Close()
	} else if err := x.surveyInPlace(ctx); err != nil {
		return false, err
	}
	hooked := x.list().Has(agentClass)
	if x.Unshared && (hooked || anyClass(x.code(), attachesAgent)) {
		return false, errors.New("it may attach an agent, and the JVM warns of one that extends the boot class path only where classes are shared, which plain java does not do here")
	}
	x.Linkable = x.Linkable && !hooked && (x.Profile != "" || x.list().HasConstants()) && x.mayLink()
	x.Unversioned = x.Unversioned || hooked && !x.jdk.HooksSeeVersions
	if err := x.buildWhole(ctx); err != nil {
		return false, err
	}
	return true, errors.Join(x.digests.Save(), b.cache.DropPages())
}

// readLists reports whether the lists call for a new archive.
func (x *build) readLists(w queue.Work) (wanted bool, err error) {
	s, err := x.cache.ReadView()
	if err != nil {
		return false, err
	}
	last, err := s.ArchiveForSpec(x.SpecKey)
	fits := err == nil && x.digests.Changed(last.Inputs) == "" && !x.Replace
	if err != nil {
		last, err = s.ArchiveOfApp(x.App)
	}
	x.earlier = new(classlist.List)
	if err == nil {
		content, _ := s.ReadAll(last.List.Blob) // a damaged list is only a lost hint
		x.earlier = classlist.Parse(content)
	}
	files := classFiles{}
	defer files.close()
	x.readRecordings(w, files)
	if fits {
		if x.improvesOn(last) {
			return true, nil
		}
		return false, x.mend(last)
	}
	if x.recorded.Len() > 0 { // it tells whether this command has an agent
		x.earlier.Drop(agentClass)
	}
	// Another application with the same main class may have left the list.
	x.earlier.KeepSources(func(path string) bool {
		return len(x.Jars) > 0 && strings.HasPrefix(path, filepath.Dir(x.Jars[0].Path)+"/") && x.lasts(path)
	})
	x.earlier.Recheck(files.supertypes)
	return x.recorded.Len()+x.earlier.Len() > 0, nil
}

// improvesOn reports whether the recordings call for another archive than one that fits.
func (x *build) improvesOn(last *cache.Archive) bool {
	if last.Flag == jdk.AOTCacheFlag && x.Profile == "" {
		return x.recorded.Missing(x.earlier) > x.earlier.Len()/profileSlack || x.recorded.Has(agentClass)
	}
	return x.Profile != "" || x.outgrows(x.recorded, x.earlier)
}

// mend makes the files of a fat jar's archive again if they were lost.
func (x *build) mend(a *cache.Archive) error {
	if !x.IsFat() {
		return nil
	}
	return errors.Join(ProvideIndex(x.cache, x.digests, a, x.Jars[0].Path, x.Fat), x.digests.Save())
}

func (x *build) readRecordings(w queue.Work, files classFiles) {
	x.recorded = new(classlist.List)
	var logs [][]byte
	for _, f := range w.Files {
		switch content, err := os.ReadFile(f.Path); {
		case err != nil || f.Recorder == "":
		case f.IsLog:
			logs = append(logs, content)
		default:
			x.recorded.Merge(classlist.Parse(content))
		}
	}
	for _, log := range slices.Backward(logs) { // a log's older part sorts after it
		x.recorded.AddCustom(log, x.earlier, files.supertypes)
	}
	x.recorded.KeepSources(x.lasts)
}

// outgrows reports whether an archive of list would be markedly better than one of old.
func (x *build) outgrows(list, old *classlist.List) bool {
	return list.Missing(old) >= max(50, old.Len()/20) ||
		x.Linkable && list.HasConstants() && !old.HasConstants() ||
		list.Lambdas() >= 2*old.Lambdas()+50 || // a list from jcmd has none
		list.Has(agentClass) && !old.Has(agentClass)
}

// lasts reports whether a custom loader's source is a jar that was there before
// the launch. One that each run unpacks anew would void each archive.
func (x *build) lasts(path string) bool {
	info, err := os.Stat(path)
	if err != nil || cache.StampOf(info).Ctime >= x.Time {
		return false
	}
	file, err := jar.OpenFile(path)
	return err == nil && file.Close() == nil
}

func (x *build) list() *classlist.List {
	list := new(classlist.List)
	list.Merge(x.recorded)
	list.Merge(x.earlier)
	return list
}

func (x *build) buildWhole(ctx context.Context) (err error) {
	// That is what an archive and a ROM take, about.
	scratch := 4<<20 + int64(x.list().Len())*(12<<10)
	if err := maintenance.RetryAfterGC(ctx, x.cache, scratch, func() error { return x.cache.CheckDisk(scratch) }); err != nil {
		return err
	}
	profiled, err := x.tryProfile(ctx)
	if err != nil {
		return err
	}
	full := x.list()
	if x.IsFat() {
		if full, err = x.writeROM(ctx, full); err != nil {
			return err
		}
	}
	if profiled != nil {
		return x.publishProfiled(ctx, profiled)
	}
	// Each step asks less of the JVM, down to the JDK's own classes.
	plain := new(classlist.List)
	plain.Merge(full)
	plain.KeepSources(func(string) bool { return false })
	attempts := []dump{{list: full, classPath: x.spelled, link: true}}
	if full.Len() > plain.Len() || x.links(attempts[0]) {
		attempts = append(attempts, dump{list: plain, classPath: x.spelled})
	}
	if len(x.spelled) > 0 {
		attempts = append(attempts, dump{list: plain})
	}
	var first error
	for _, d := range attempts {
		d.exclude = x.versioned()
		inputs, err := x.withSources(d.list.Sources())
		if err != nil {
			return err
		}
		image, err := x.dumpUnchanged(ctx, d, inputs)
		if errors.Is(err, errPostponed) || errors.Is(err, errOutdated) || ctx.Err() != nil {
			return err
		}
		if err == nil {
			// What this version no longer has would only pile up.
			x.earlier.Drop(image.notFound...)
			return x.publish(ctx, inputs, image, x.list())
		}
		x.log.Warn("dump failed", "for", describe(x.Job), "error", err)
		if first == nil {
			first = err
		}
	}
	return first
}
