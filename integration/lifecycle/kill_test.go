package lifecycle

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"classfs/integration/harness"
)

// A killer ends commands at seeded random moments of the time that they take.
type killer struct {
	*harness.Workspace
	rand  *rand.Rand
	span  time.Duration
	kills int
}

func newKiller(w *harness.Workspace, seed uint64) *killer {
	return &killer{Workspace: w, rand: rand.New(rand.NewPCG(seed, 0))}
}

// run reports whether the command finished. The first does, to be timed.
func (k *killer) run(args ...string) bool {
	k.T.Helper()
	start, c := time.Now(), k.Start(args...)
	if k.span > 0 {
		timer := time.AfterFunc(time.Duration(k.rand.Int64N(int64(k.span))), func() { _ = c.Cmd.Process.Kill() })
		defer timer.Stop()
	}
	switch r := c.Finish(); r.Code {
	case 0:
		k.span = time.Since(start)
		return true
	case -1:
		k.kills++
	default:
		k.T.Fatalf("classfs %q after %d kills: %+v", args, k.kills, r)
	}
	k.Run("verify")
	return false
}

func TestKilledAddLosesNothingThatWasAcknowledged(t *testing.T) {
	k := newKiller(harness.Parallel(t), 1)
	var acknowledged []string
	for n := 0; k.kills < 20; n++ {
		name := fmt.Sprint("jar", n)
		if k.run("add", k.Cache, k.RandomJar(name, 1<<20), "--keep") {
			acknowledged = append(acknowledged, name)
		}
		k.Must(os.Remove(k.Path(name)))
	}
	k.Run("gc")
	held := k.Classpaths()
	for _, name := range acknowledged {
		if !slices.Contains(held, name) {
			t.Errorf("%s is lost; the cache holds %q", name, held)
		}
	}
	wantNoLeftovers(k.Workspace)
}

func TestKilledCollectionLosesNothing(t *testing.T) {
	k := newKiller(harness.Parallel(t), 2)
	k.Run("add", k.Cache, k.RandomJar("kept.jar", 4<<20), "--keep")
	k.Must(os.Remove(k.Path("kept.jar")))
	for n := 0; k.kills < 15; n++ {
		k.Run("add", k.Cache, k.RandomJar("changing.jar", 100_000+n))
		k.run("gc")
		k.WantClasspaths("changing", "kept")
	}
	k.Run("gc")
	k.WantEqual("versions after a whole collection", k.Stats().Versions, int64(2))
	wantNoLeftovers(k.Workspace)
}

func TestKilledWaitPublishesOnlyWholeArchives(t *testing.T) {
	k := newKiller(harness.Parallel(t).WithJDK(17), 3)
	a := k.Deploy(harness.PlainApp)
	for k.kills < 3 {
		k.Launch(a)
		if k.run("wait") || k.Stats().AOTArchives > 0 {
			k.WantHit(a)
			k.Must(os.RemoveAll(k.Path("cache")))
		}
	}
	k.WantRecovery(a)
	k.Run("gc")
	wantNoLeftovers(k.Workspace)
}
