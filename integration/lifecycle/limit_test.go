package lifecycle

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"
)

const mib = 1 << 20

// nextSecond waits until the cache, which notes times in seconds, can tell before from after.
func nextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1020 * time.Millisecond)))
}

func TestUnchangedJarAddsNothing(t *testing.T) {
	w := parallelWorld(t)
	a := plainApp
	a.file = "no-suffix"
	w.warm(a)
	before, used := w.Stats(), w.used()
	for range 20 {
		w.wantHit(a)
	}
	w.Run("wait")
	if after := w.Stats(); after.CacheBytes != before.CacheBytes || after.Hits != 20 || w.used() > used+4096 {
		t.Errorf("20 launches took the cache from\n%+v to\n%+v", before, after)
	}
}

func TestStaleGoesFirstAndThenTheLeastRecentlyUsed(t *testing.T) {
	w := parallelWorld(t)
	add := func(name string, flags ...string) {
		w.Run(append([]string{"add", w.Cache, w.ballast(name+".jar", mib)}, flags...)...)
		nextSecond()
	}
	add("kept", "--keep")
	add("old")
	add("new")
	add("stale")
	w.ballast("stale.jar", 10)

	for _, c := range []struct {
		soft string
		want []string
	}{
		{"3.9MiB", []string{"kept", "new", "old"}},
		{"2.9MiB", []string{"kept", "new"}},
	} {
		w.Run("limit", "--soft", c.soft)
		w.wantClasspaths(c.want...)
		if s := w.Stats(); w.used() > s.SoftLimitBytes {
			t.Errorf("%d bytes are used, past the soft limit of %s", w.used(), c.soft)
		}
	}
	w.Run("limit", "--hard", "64KiB")
	w.wantClasspaths("kept")
	w.Run("verify")
}

func TestLaunchKeepsAnOldArchiveFromEviction(t *testing.T) {
	w := parallelWorld(t)
	first, second := w.warm(otherApp(0)), w.warm(otherApp(1))
	nextSecond()
	w.wantHit(first)
	w.Run("limit", "--soft", fmt.Sprint(w.used()*3/4))
	w.wantArchives(1)
	w.wantHit(first)
	w.wantNoHit(second)
}

// peak returns the most that the cache and its sidecar were seen to hold during do.
func (w world) peak(do func()) int64 {
	done, result := make(chan struct{}), make(chan int64, 1)
	go func() {
		var peak int64
		for {
			// Two readings, since one may count a file both before and after it is replaced.
			peak = max(peak, min(w.counted(), w.counted()))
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

// counted returns what the limits count.
func (w world) counted() (size int64) {
	for _, path := range []string{w.Cache, w.sidecar()} {
		for _, info := range files(path) {
			if info.Mode().IsRegular() {
				size += info.Size()
			}
		}
	}
	return size
}

func TestHardLimitHoldsWhileApplicationsStart(t *testing.T) {
	t.Parallel()
	for _, hard := range []int64{64 << 10, 40 * mib} { // room for nothing, and for one archive with its copy
		t.Run(fmt.Sprint(hard), func(t *testing.T) {
			w := parallelWorld(t)
			w.Run("limit", "--hard", fmt.Sprint(hard))
			apps := []app{w.deploy(otherApp(0)), w.deploy(otherApp(1)), w.deploy(fatApp)}
			big := w.ballast("big.jar", int(hard))
			peak := w.peak(func() {
				w.launchTogether(apps, 2)
				w.Try("wait") // which may find no room
				w.launchTogether(apps, 1)
				w.wantFailure(w.Try("add", w.Cache, big), w.Cache, "full")
			})
			if peak > hard {
				t.Errorf("the cache reached %d bytes", peak)
			}
			w.Run("verify")
		})
	}
}

func TestFullCacheIsExplained(t *testing.T) {
	w := parallelWorld(t)
	w.Run("limit", "--hard", "64KiB")
	w.wantNoHit(w.deploy(plainApp))
	if got := w.Stats().Reasons; got["fallback.full"] != 1 {
		t.Errorf("counted %v, want a fallback for want of room", got)
	}
	w.wantExplained(plainApp, "fallback", "no room", "classfs limit")
}

func TestFullDiskIsACleanFailure(t *testing.T) {
	needRoot(t)
	w := parallelWorld(t)
	disk := w.Path("cache")
	w.must(os.Mkdir(disk, 0o700))
	w.must(syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m,mode=700"))
	t.Cleanup(func() { w.must(syscall.Unmount(disk, syscall.MNT_DETACH)) })
	filler := w.Path("cache", "filler")
	fill := func(spare int64) {
		var st syscall.Statfs_t
		w.must(os.RemoveAll(filler))
		w.must(syscall.Statfs(disk, &st))
		w.must(os.WriteFile(filler, make([]byte, int64(st.Bavail)*st.Bsize-spare), 0o600))
	}
	warm, cold, fat := w.deploy(otherApp(0)), w.deploy(otherApp(1)), w.deploy(fatApp)
	big := w.ballast("big.jar", 2*mib)

	fill(0)
	w.wantNoHit(warm)
	w.wantFailure(w.Try("add", w.Cache, big), w.Cache, "no space")
	w.must(os.Remove(filler))
	w.Run("limit", "--soft", "1GiB") // so that only the disk is in the way
	w.warm(warm)

	for _, spare := range []int64{0, 8 << 10, mib} {
		fill(spare)
		w.wantHit(warm, "work")
		w.launch(cold)
		w.launch(fat)
		w.wantFailure(w.Try("add", w.Cache, big), w.Cache, "no space")
		if r := w.Try("wait"); r.Code != 0 {
			w.wantFailure(r)
		}
		w.Run("verify")
	}
	w.must(os.Remove(filler))
	w.Run("add", w.Cache, big)
	w.wantHit(warm)
	w.Run("gc")
	w.wantNoLeftovers()
}
