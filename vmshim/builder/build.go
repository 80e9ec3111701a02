package builder

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/annex"
	"classfs/jar"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
	"classfs/vmshim/spool"
)

// errOutdated reports a job that events have overtaken. The next launch leaves another.
var errOutdated = errors.New("its files or its JDK have changed or are gone")

// A build makes the archives that one job asks for.
type build struct {
	*builder
	*spool.Job
	jdk  *jdk.JDK
	memo *annex.Memo
	dir  string // for scratch files

	recorded *classlist.List // by the runs that left the job
	earlier  *classlist.List // of the slot's or the application's last archive

	version *cache.Version // nil if the cache does not hold the class path
	spelled []string       // the class path of the dump
	jars    []string       // all that it leads to, by absolute paths
	inputs  []cache.Input
}

// build reports whether it made an archive.
func (b *builder) build(ctx context.Context, job *spool.Job, w spool.Work) (built bool, err error) {
	x := &build{builder: b, Job: job, memo: b.spool.Annex.Memo(job.Memo), dir: cache.ScratchPath(b.cache.Path(), "build")}
	if x.jdk, err = jdk.Identify(job.Java); err != nil || x.jdk.Build != job.Build {
		return false, errOutdated
	}
	Recall(b.spool.Annex, x.jdk)
	if wanted, err := x.readLists(w); err != nil || !wanted {
		return false, err
	}
	if err := errors.Join(os.RemoveAll(x.dir), os.Mkdir(x.dir, 0o700)); err != nil {
		return false, err
	}
	defer os.RemoveAll(x.dir) //nolint:errcheck // else the next build does it

	if job.Flattened() {
		err = x.surveyFlattened(ctx)
	} else {
		err = x.surveyInPlace(ctx)
	}
	if err == nil {
		hooked := x.list().Has(agentClass)
		x.Linkable = x.Linkable && !hooked && !x.patchesClasses()
		x.Unversioned = x.Unversioned || hooked && !x.jdk.HooksSeeVersions
		err = x.buildWhole(ctx)
	}
	if err == nil && job.Libraries.Key != "" {
		if err := x.buildLibraries(ctx); err != nil { // only a redeploy will miss it
			b.log.Warn("no archive of the libraries", "for", describe(job), "error", err)
		}
	}
	if err != nil {
		return false, err
	}
	return true, errors.Join(x.memo.Save(), b.cache.DropPages())
}

// readLists reports whether the lists call for a new archive.
func (x *build) readLists(w spool.Work) (wanted bool, err error) {
	s, err := x.cache.Snapshot()
	if err != nil {
		return false, err
	}
	last, err := s.ArchiveInSlot(x.Slot)
	fits := err == nil && x.memo.Changed(last.Inputs) == ""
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
		if last.Flag == jdk.AOTCacheFlag && x.Profile == "" {
			return x.recorded.Missing(x.earlier) > x.earlier.Len()/profileSlack || x.recorded.Has(agentClass), nil
		}
		unpushable := last.Recipe.Feature == 0 && x.Recipe.Feature != 0 // an earlier classfs built it
		return x.Profile != "" || unpushable || x.outgrows(x.recorded, x.earlier), nil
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

func (x *build) readRecordings(w spool.Work, files classFiles) {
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

func (x *build) buildWhole(ctx context.Context) error {
	if built, err := x.buildProfiled(ctx); built || err != nil {
		return err
	}
	// Each step asks less of the JVM, down to the JDK's own classes.
	plain := x.list()
	plain.KeepSources(func(string) bool { return false })
	attempts := []dump{{list: x.list(), classPath: x.spelled, link: true}}
	if attempts[0].list.Len() > plain.Len() || x.links(attempts[0]) {
		attempts = append(attempts, dump{list: plain, classPath: x.spelled})
	}
	if len(x.spelled) > 0 && !x.Flattened() {
		attempts = append(attempts, dump{list: plain})
	}
	var first error
	for _, d := range attempts {
		d.exclude = x.versioned()
		inputs, err := x.withSources(d.list.Sources())
		if err != nil {
			return err
		}
		image, err := x.dump(ctx, d)
		if errors.Is(err, errPostponed) || ctx.Err() != nil {
			return err
		}
		if err == nil {
			// What this version no longer has would only pile up.
			x.earlier.Drop(image.notFound...)
			a := &cache.Archive{Slot: x.Slot, App: x.App, Inputs: inputs, Args: x.args(x.spelled)}
			return x.publish(ctx, a, image, x.list())
		}
		x.log.Warn("dump failed", "for", describe(x.Job), "error", err)
		if first == nil {
			first = err
		}
	}
	return first
}

func (x *build) buildLibraries(ctx context.Context) error {
	members := x.version.Jars()
	slot := x.Libraries.Slot(x.Root, members)
	s, err := x.cache.Snapshot()
	if err != nil {
		return err
	}
	list := x.list()
	list.KeepSources(func(string) bool { return false })
	if last, err := s.ArchiveInSlot(slot); err == nil {
		if content, err := s.ReadAll(last.List.Blob); err == nil && !x.outgrows(list, classlist.Parse(content)) {
			return x.cache.Adopt(ctx, last.ID, x.version.ID)
		}
	}
	classPath := x.Libraries.ClassPath(x.Root, members)
	image, err := x.dump(ctx, dump{
		list: list, classPath: x.spelled[x.Libraries.After:], link: true,
		exclude: slices.Concat(x.versioned(), x.Libraries.Shadowed),
		loadAs:  []string{"-cp", strings.Join(classPath, ":"), "--dry-run", x.version.MainClass},
	})
	if err != nil {
		return err
	}
	return x.publish(ctx, &cache.Archive{Slot: slot, Inputs: x.inputs, Args: x.args(classPath)}, image, list)
}
