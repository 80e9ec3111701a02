package lifecycle

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"classfs/integration/harness"
)

const mib = 1 << 20

// nextSecond waits until the cache, which notes times in seconds, can tell before from after.
func nextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1020 * time.Millisecond)))
}

func TestUnchangedJarAddsNothing(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := harness.PlainApp
	a.File = "no-suffix"
	w.Train(a)
	before, used := w.Stats(), w.Size("cache")
	for range 20 {
		w.WantHit(a)
	}
	w.Run("wait")
	if after := w.Stats(); after.CacheBytes != before.CacheBytes || after.Hits != 20 || w.Size("cache") > used+4096 {
		t.Errorf("20 launches took the cache from\n%+v to\n%+v", before, after)
	}
}

func TestStaleGoesFirstAndThenTheLeastRecentlyUsed(t *testing.T) {
	w := harness.Parallel(t)
	add := func(name string, flags ...string) {
		w.Run(append([]string{"add", w.Cache, w.RandomJar(name+".jar", mib)}, flags...)...)
		nextSecond()
	}
	add("kept", "--keep")
	add("old")
	add("new")
	add("stale")
	w.RandomJar("stale.jar", 10)

	for _, c := range []struct {
		soft string
		want []string
	}{
		{"3.9MiB", []string{"kept", "new", "old"}},
		{"2.9MiB", []string{"kept", "new"}},
	} {
		w.Run("limit", "--soft", c.soft)
		w.WantClasspaths(c.want...)
		if s := w.Stats(); w.Size("cache") > s.SoftLimitBytes {
			t.Errorf("%d bytes are used, past the soft limit of %s", w.Size("cache"), c.soft)
		}
	}
	w.Run("limit", "--hard", "64KiB")
	w.WantClasspaths("kept")
	w.Run("verify")
}

func TestLaunchKeepsAnOldArchiveFromEviction(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	first, second := w.Train(harness.OtherApp(0)), w.Train(harness.OtherApp(1))
	nextSecond()
	w.WantHit(first)
	w.Run("limit", "--soft", fmt.Sprint(w.Size("cache")*3/4))
	w.WantArchives(1)
	w.WantHit(first)
	w.WantNoHit(second)
}

// peakSize returns the most that the cache and its sidecar were seen to hold during do.
func peakSize(w *harness.Workspace, do func()) int64 {
	done, result := make(chan struct{}), make(chan int64, 1)
	go func() {
		var peak int64
		for {
			// Two readings, since one may count a file both before and after it is replaced.
			peak = max(peak, min(w.Size(w.Cache, w.Sidecar()), w.Size(w.Cache, w.Sidecar())))
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	func() {
		defer close(done)
		do()
	}()
	return <-result
}

func TestHardLimitHoldsWhileApplicationsStart(t *testing.T) {
	t.Parallel()
	for _, hard := range []int64{64 << 10, 40 * mib} { // room for nothing, and for one archive with its copy
		t.Run(fmt.Sprint(hard), func(t *testing.T) {
			w := harness.Parallel(t).WithJDK(17)
			w.Run("limit", "--hard", fmt.Sprint(hard))
			apps := []harness.App{w.Deploy(harness.OtherApp(0)), w.Deploy(harness.OtherApp(1)), w.Deploy(harness.FatApp)}
			big := w.RandomJar("big.jar", int(hard))
			peak := peakSize(w, func() {
				launchTogether(w, apps, 2)
				w.Try("wait") // which may find no room
				launchTogether(w, apps, 1)
				w.WantFailure(w.Try("add", w.Cache, big), w.Cache, "full")
			})
			if peak > hard {
				t.Errorf("the cache reached %d bytes", peak)
			}
			w.Run("verify")
		})
	}
}

func TestFullCacheIsExplained(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Run("limit", "--hard", "64KiB")
	w.WantNoHit(w.Deploy(harness.PlainApp))
	w.WantEqual("fallbacks for lack of room", w.Stats().Reasons["fallback.full"], int64(1))
	w.WantExplained(harness.PlainApp, "fallback", "no room", "classfs limit")
}

func TestFullDiskIsACleanFailure(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	disk, filler := w.Tmpfs("cache", "64m"), w.Path("cache", "filler")
	fill := func(spare int64) {
		var st syscall.Statfs_t
		w.Must(os.RemoveAll(filler))
		w.Must(syscall.Statfs(disk, &st))
		w.Must(os.WriteFile(filler, make([]byte, int64(st.Bavail)*st.Bsize-spare), 0o600))
	}
	warm, cold, fat := w.Deploy(harness.OtherApp(0)), w.Deploy(harness.OtherApp(1)), w.Deploy(harness.FatApp)
	big := w.RandomJar("big.jar", 2*mib)

	fill(0)
	w.WantNoHit(warm)
	w.WantFailure(w.Try("add", w.Cache, big), w.Cache, "no space")
	w.Must(os.Remove(filler))
	w.Run("limit", "--soft", "1GiB") // so that only the disk is in the way
	w.Train(warm)

	for _, spare := range []int64{0, 8 << 10, mib} {
		fill(spare)
		w.WantHit(warm, "work")
		w.Launch(cold)
		w.Launch(fat)
		w.WantFailure(w.Try("add", w.Cache, big), w.Cache, "no space")
		if r := w.Try("wait"); r.Code != 0 {
			w.WantFailure(r)
		}
		w.Run("verify")
	}
	w.Must(os.Remove(filler))
	w.Run("add", w.Cache, big)
	w.WantHit(warm)
	w.Run("gc")
	wantNoLeftovers(w)
}
