package lifecycle

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"classfs/cache/maintenance"
	"classfs/integration/harness"
)

// withNamedCaches returns a workspace whose caches go by name, all in its own folder.
func withNamedCaches(w *harness.Workspace) *harness.Workspace {
	return w.Without("CLASSFS_CACHE").With("XDG_CACHE_HOME="+w.Path("disk"), "XDG_RUNTIME_DIR="+w.Path("memory"))
}

// listed returns the workspace's own caches by name.
func listed(w *harness.Workspace, args ...string) map[string]maintenance.Summary {
	w.T.Helper()
	var all []maintenance.Summary
	w.Must(json.Unmarshal([]byte(w.Run(append(args, "--json")...)), &all))
	byName := map[string]maintenance.Summary{}
	for _, s := range all {
		if below, _ := filepath.Rel(w.Dir, s.Path); filepath.IsLocal(below) { // other tests have mounts
			byName[s.Name] = s
		}
	}
	return byName
}

func TestListShowsEveryCacheAndWhetherItIsUsable(t *testing.T) {
	w := harness.Parallel(t)
	w.Mount()
	w = withNamedCaches(w)
	w.Run("add", "good", w.RandomJar("a.jar", 100_000))
	newer := []byte(w.Read("disk/classfs/good.cfs"))
	newer[8], newer[4096+8] = 9, 9
	w.Write("disk/classfs/newer.cfs", string(newer))
	w.Write("disk/classfs/notes.cfs", "not a cache")

	all := listed(w, "list")
	if s := all["good"]; !s.Usable || s.Mounted || s.Format != 2 || s.Bytes < 100_000 || time.Since(s.LastUsed) > time.Hour {
		t.Errorf("good: %+v", s)
	}
	if s := all["newer"]; s.Usable || s.Format != 9 {
		t.Errorf("newer: %+v", s)
	}
	if s := all["test"]; !s.Mounted || s.Mounts[0] != w.Path("mnt") {
		t.Errorf("mounted: %+v", s)
	}
	w.WantMatch(w.Run("list"), `^good .* yes `, `^notes .* no: not a classfs cache`)
}

func TestRemoveTakesNothingFromUnderAJVM(t *testing.T) {
	harness.MountedAndNot(t, func(t *testing.T, w *harness.Workspace, root string) {
		a := w.Train(harness.FatApp)
		w.Run("add", w.Cache, w.RandomJar("spare.jar", 1000), "--keep")
		jvm := w.Start(a.Args("java", "pause", "late")...)
		archive := "aot/" + filepath.Base(filepath.Dir(jvm.Line()))

		pid := "pid " + strconv.Itoa(jvm.PID)
		w.WantFailure(w.Try("remove", w.Cache, "fat"), "classpaths/fat", pid)
		w.WantFailure(w.Try("remove", w.Cache, archive), archive, pid)
		w.WantFailure(w.Try("remove", w.Cache, "nothing"), "nothing")
		w.WantFailure(w.Try("destroy", w.Cache), w.Cache)
		w.WantMatch(w.Run("remove", w.Cache, "spare", "--json"), `"classpath spare"`)
		w.WantEqual("the JVM's output", jvm.Finish().Stdout, a.Says()+"\n")

		w.Run("remove", w.Cache, archive)
		if w.Exists(filepath.Join(root, archive)) {
			t.Errorf("%s is still in %s", archive, root)
		}
		w.Run("remove", w.Cache, "classpaths/fat")
		// The loader's jars and the counters stay, and so does what the JVM has recorded for the builder.
		recorded := w.Size(w.Sidecar() + "/spool")
		if s := w.Stats(); s.Classpaths+s.Jars+s.AOTArchives+s.ROMClasses > 0 || s.CacheBytes+s.CopyBytes-recorded > 96<<10 {
			t.Errorf("left: %+v", s)
		}
	})
}

func TestDestroyDeletesCachesAndNothingElse(t *testing.T) {
	w := withNamedCaches(harness.Parallel(t))
	for _, name := range []string{"one", "old", "recent"} {
		w.Run("add", name, w.RandomJar("a.jar", 1000))
	}
	foreign := w.Write("disk/classfs/notes.cfs", "not a cache")
	longAgo := time.Now().Add(-72 * time.Hour)
	w.Must(os.Chtimes(w.Path("disk/classfs/old.cfs"), longAgo, longAgo))

	w.WantFailure(w.Try("destroy", "notes"), foreign, "not a classfs cache")
	for _, step := range []struct {
		name string
		args []string
	}{{"one", []string{"one"}}, {"old", []string{"--unused-for", "2d"}}, {"recent", []string{"--all"}}} {
		if gone := listed(w, append([]string{"destroy"}, step.args...)...); len(gone) != 1 || gone[step.name].Name == "" {
			t.Errorf("destroy %s: %+v", step.args, gone)
		}
	}
	if left, _ := filepath.Glob(w.Path("disk/classfs/*")); len(left) != 1 || left[0] != foreign {
		t.Errorf("left: %q", left)
	}
}
