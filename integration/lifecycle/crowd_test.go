package lifecycle

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"classfs/cache"
	"classfs/integration/testenv"
)

// launchTogether starts each of apps several times at once, and does more meanwhile.
func (w world) launchTogether(apps []app, times int, meanwhile ...func()) {
	w.T.Helper()
	var jvms []*child
	for i := range times * len(apps) {
		jvms = append(jvms, w.start(apps[i%len(apps)].command("java")...))
	}
	for _, do := range meanwhile {
		do()
	}
	for i, jvm := range jvms {
		w.archiveIn(apps[i%len(apps)], jvm.finish())
	}
}

func crowd(t *testing.T, w world) {
	w = w.with("CLASSFS_LOG=" + w.Path("log"))
	var apps []app
	for n := range 4 {
		apps = append(apps, w.deploy(otherApp(n)))
	}
	var waits []*child
	chores := func() {
		for range 3 {
			w.Run("add", w.Cache, w.ballast("ballast.jar", 100_000+len(waits)))
			waits = append(waits, w.start("wait"))
			w.Run("gc")
			w.read(w.Mount() + "/classpaths/ballast/classes/data")
		}
	}
	w.launchTogether(apps, 8, chores)
	chores() // now beside the builds
	for _, wait := range append(waits, w.start("wait")) {
		if r := wait.finish(); r.Code != 0 || r.Stderr != "" {
			t.Errorf("wait: %+v", r)
		}
	}
	for _, a := range apps {
		w.wantRecovery(a) // on a slow machine all of its launches may have found the cache busy
	}
	if log := w.read(w.Path("log")); strings.Count(log, "msg=built") != len(apps) {
		t.Errorf("want each archive built once:\n%s", log)
	}
	w.Run("verify")
}

func TestManyColdLaunchesBuildEachArchiveOnce(t *testing.T) { crowd(t, newWorld(t).withBuilder()) }

// Only wait builds here, because a detached builder would not inherit GORACE.
func TestManyColdLaunchesRaceOnNothing(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the race detector needs a C compiler")
	}
	w := parallelWorld(t)
	w = w.with("GORACE=atexit_sleep_ms=0 log_path=" + w.Path("race"))
	w.Binary = w.Path("classfs")
	build := exec.Command("go", "build", "-race", "-buildvcs=false", "-o", w.Binary, "./cmd/classfs")
	build.Dir, build.Env = testenv.Root(t), append(os.Environ(), "CGO_ENABLED=1")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, out)
	}
	crowd(t, w)
	reports, _ := filepath.Glob(w.Path("race.*"))
	logs, _ := filepath.Glob(w.sidecar() + "/*.log")
	for _, path := range append(reports, logs...) {
		if text := w.read(path); strings.Contains(text, "DATA RACE") {
			t.Error(text)
		}
	}
}

// A launch that waited for a lock would never end.
func TestStuckLockHolderDoesNotStopALaunch(t *testing.T) {
	eachWay(t, func(_ *testing.T, w world, _ string) {
		warm := w.warm(plainApp)
		hold := func(path string) {
			f, err := os.Open(path)
			w.must(err)
			w.T.Cleanup(func() { w.must(f.Close()) })
			w.must(cache.Flock(context.Background(), f))
		}
		hold(w.Cache)
		hold(filepath.Join(w.sidecar(), "builder.lock"))
		w.wantHit(warm)
		w.withBuilder().launch(w.deploy(fatApp))
		w.Run("stats")

		hold(w.sidecar()) // as a collection does, for a moment
		w.wantNoHit(warm)
		w.wantText(fmt.Sprint(w.Stats().Reasons), "fallback.busy:1")
	})
}
