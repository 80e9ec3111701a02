package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// launchTogether starts each of apps several times at once, and does more meanwhile.
func launchTogether(w *harness.Workspace, apps []harness.App, times int, meanwhile ...func()) {
	w.T.Helper()
	var jvms []*harness.Process
	for i := range times * len(apps) {
		jvms = append(jvms, w.Start(apps[i%len(apps)].Args("java")...))
	}
	for _, do := range meanwhile {
		do()
	}
	for i, jvm := range jvms {
		w.WantRan(apps[i%len(apps)], jvm.Finish())
	}
}

func crowd(t *testing.T, w *harness.Workspace) {
	w = w.With("CLASSFS_LOG=" + w.Path("log"))
	var apps []harness.App
	for n := range 4 {
		apps = append(apps, w.Deploy(harness.OtherApp(n)))
	}
	var waits []*harness.Process
	chores := func() {
		for range 3 {
			w.Run("add", w.Cache, w.RandomJar("ballast.jar", 100_000+len(waits)))
			waits = append(waits, w.Start("wait"))
			w.Run("gc")
			w.Read(w.Mount() + "/classpaths/ballast/classes/data")
		}
	}
	launchTogether(w, apps, 8, chores)
	chores() // now beside the builds
	for _, wait := range append(waits, w.Start("wait")) {
		if r := wait.Finish(); r.Code != 0 || r.Stderr != "" {
			t.Errorf("wait: %+v", r)
		}
	}
	for _, a := range apps {
		w.WantRecovery(a) // on a slow machine all of its launches may have found the cache busy
	}
	if log := w.Read("log"); strings.Count(log, "msg=built") != len(apps) {
		t.Errorf("want each archive built once:\n%s", log)
	}
	w.Run("verify")
}

func TestManyColdLaunchesBuildEachArchiveOnce(t *testing.T) {
	crowd(t, harness.Parallel(t).WithJDK(17).WithBuilder())
}

// This repeats it under the race detector. Only wait builds here, because a detached builder would not inherit GORACE.
func TestManyColdLaunchesRaceOnNothing(t *testing.T) {
	harness.In(t, harness.Matrix)
	testenv.Tools(t, "gcc") // The race detector needs it.
	w := harness.Parallel(t).WithJDK(17)
	w = w.With("GORACE=atexit_sleep_ms=0 log_path=" + w.Path("race"))
	w.Binary = w.Path("classfs")
	build := w.Command("go", "build", "-race", "-buildvcs=false", "-o", w.Binary, "./cmd/classfs")
	build.Dir, build.Env = testenv.Root(t), append(os.Environ(), "CGO_ENABLED=1")
	w.Output(build)
	crowd(t, w)
	reports, _ := filepath.Glob(w.Path("race.*"))
	logs, _ := filepath.Glob(w.Sidecar() + "/*.log")
	for _, path := range append(reports, logs...) {
		if text := w.Read(path); strings.Contains(text, "DATA RACE") {
			t.Error(text)
		}
	}
}

// A launch that waited for a lock would never end.
func TestStuckLockHolderDoesNotStopALaunch(t *testing.T) {
	harness.MountedAndNot(t, func(_ *testing.T, w *harness.Workspace, _ string) {
		warm := w.Train(harness.PlainApp)
		w.Lock(w.Cache)
		w.Lock(filepath.Join(w.Sidecar(), "builder.lock"))
		w.WantHit(warm)
		w.WithBuilder().Launch(w.Deploy(harness.FatApp))
		w.Run("stats")

		w.Lock(w.Sidecar()) // as a collection does, for a moment
		w.WantNoHit(warm)
		w.WantMatch(fmt.Sprint(w.Stats().Reasons), "fallback.busy:1")
	})
}
