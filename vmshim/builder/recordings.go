package builder

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/cache"
	"classfs/jar"
	"classfs/vmshim/archive"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// readLists reads the recordings and the last archive's list, and reports whether they call for a new archive.
func (x *build) readLists(w queue.Work) (wanted bool, err error) {
	view, err := x.cache.ReadView()
	if err != nil {
		return false, err
	}
	last, err := view.ArchiveForSpec(x.spec.Key())
	fits := err == nil && x.digests.Changed(last.Inputs) == "" && !x.job.Replace
	if err == nil {
		x.lastBuilt = time.Unix(last.Created, 0)
	} else {
		last, err = archive.LastOfApp(view, x.spec)
	}
	x.earlier = new(classlist.List)
	if err == nil {
		content, _ := view.ReadAll(last.List.Blob) // A damaged list is only a lost hint.
		x.earlier = classlist.Parse(content)
	}
	x.readRecordings(w)
	if fits {
		if x.previousClasses = last.Classes; x.improvesOn(last) {
			return true, nil
		}
		return false, x.restoreIndex(last)
	}
	if x.recorded.Len() > 0 { // The recording tells whether this command has an agent.
		x.earlier.Drop(agentClass)
	}
	// Another application with the same main class may have left the list.
	x.earlier.KeepSources(func(path string) bool {
		return len(x.spec.Jars) > 0 && strings.HasPrefix(path, x.spec.JarDir()+"/") && x.isStableJar(path)
	})
	return x.recorded.Len()+x.earlier.Len() > 0, nil
}

// restoreIndex makes the files of a fat jar's archive again if they were lost.
func (x *build) restoreIndex(a *cache.Archive) error {
	if !x.spec.IsFat() {
		return nil
	}
	return errors.Join(ProvideIndex(x.cache, x.digests, a, x.spec.Jars[0].Real, x.spec.FatJar), x.digests.Save())
}

func (x *build) readRecordings(w queue.Work) {
	x.recorded = new(classlist.List)
	logs := map[string][]byte{}
	var latest queue.File
	for _, f := range w.Files {
		switch content, err := os.ReadFile(f.Path); {
		case err != nil || f.Recorder == "":
		case f.IsLog:
			logs[f.Recorder] = append(content, logs[f.Recorder]...) // A log's older part sorts after it.
			if !f.Changed.Before(latest.Changed) {
				latest = f
			}
		default:
			x.recorded.Merge(classlist.Parse(content))
		}
	}
	files := newClassFiles(x.jdk)
	defer files.close()
	if !x.spec.IsFat() {
		for _, j := range x.spec.Jars {
			files.searchFolder(filepath.Dir(j.Real))
		}
	}
	for _, recorder := range slices.Sorted(maps.Keys(logs)) {
		loads := classlist.ParseLog(logs[recorder])
		x.recorded.AddCustom(loads, x.earlier, files.locate)
		if x.job.Hit && recorder == latest.Recorder && len(loads) > 0 {
			x.measure(loads, files)
		}
	}
	x.recorded.KeepSources(x.isStableJar)
}

// measure counts the classes with a class file that a run has loaded, and those that its archive has served.
func (x *build) measure(loads []classlist.Load, files *classFiles) {
	x.report.Loaded, x.report.Served = 0, 0
	for _, load := range loads {
		inFatJar := x.spec.IsFat() && strings.HasPrefix(load.Source, "jar:") && x.recorded.Has(load.Name)
		if load.IsShared() {
			x.report.Served++
		}
		if load.IsShared() || load.IsJDK() || inFatJar || files.exists(load) {
			x.report.Loaded++
		}
	}
}

// improvesOn reports whether the recordings call for a markedly better archive than one that fits.
func (x *build) improvesOn(last *cache.Archive) bool {
	now, before := x.recorded, x.earlier
	if last.Flag == jdk.AOTCacheFlag && x.job.Profile == "" {
		return now.Missing(before) > before.Len()/profileSlack || now.Has(agentClass)
	}
	return x.job.Profile != "" || now.Missing(before) >= max(50, before.Len()/50) ||
		x.spec.Fit.Linkable && now.HasConstants() && !before.HasConstants() ||
		now.Lambdas() >= 2*before.Lambdas()+50 || // A list from jcmd has none.
		now.Has(agentClass) && !before.Has(agentClass)
}

// isStableJar reports whether a custom loader's source is a jar that is likely to stay as it is.
// One that each run unpacks anew, or that is rebuilt before each run, would void each archive.
func (x *build) isStableJar(path string) bool {
	const shortly = 10 * time.Minute
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	changed, launched := time.Unix(0, cache.StampOf(info).Ctime), time.Unix(0, x.job.Time)
	isRebuilt := !x.lastBuilt.IsZero() && changed.After(x.lastBuilt) && launched.Sub(changed) < shortly
	if !changed.Before(launched) || isRebuilt && !x.job.Trained {
		return false
	}
	file, err := jar.OpenFile(path)
	return err == nil && file.Close() == nil
}

// allClasses returns a new list of what any run is known to have loaded.
func (x *build) allClasses() *classlist.List {
	list := x.recorded.Clone()
	list.Merge(x.earlier)
	return list
}
