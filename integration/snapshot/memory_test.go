package snapshot

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/integration/harness"
	"classfs/vmshim/running"
)

func TestMappedMemoryGivesTheResultsOfAFreshJVM(t *testing.T) {
	t.Parallel()
	testChurn(t, 3, map[int]string{17: "Serial", 21: "Parallel", 25: "G1"})
}

func TestMappedMemoryLastsUnderEveryCollector(t *testing.T) {
	harness.In(t, harness.Soak)
	t.Parallel()
	const all = "Serial Parallel G1 Shenandoah Z"
	testChurn(t, 12, map[int]string{17: all, 21: all, 25: all, 27: all})
}

func testChurn(t *testing.T, rounds int, collectors map[int]string) {
	t.Helper()
	for jdk, names := range collectors {
		for collector := range strings.FieldsSeq(names) {
			t.Run(fmt.Sprint("JDK ", jdk, " ", collector), func(t *testing.T) {
				w := newWorkspace(t, jdk)
				orders := []string{"-XX:+Use" + collector + "GC", "-Xms8m", "-Xmx256m", "-XX:MinHeapFreeRatio=5", "-XX:MaxHeapFreeRatio=10", "churn:2"}
				later := fmt.Sprint("churn:", rounds)
				want := w.Tool(w.Java(), append(probing("", orders...)[1:], later)...)
				before := strings.TrimSuffix(w.snapshot(orders...), "ready\n")
				for range 2 { // The first must leave the file as it was.
					w.expect(before+w.restored(later, orders...)+"ready\n", want)
				}
				// Most must have been mapped, or the test shows nothing. But ZGC's heap is always copied.
				image := w.images()[0]
				if mapped, copied := w.Size(image+"/memory"), w.Size(image+"/pages-1.img"); mapped < 3*copied && collector != "Z" {
					t.Errorf("%d bytes are mapped, and %d copied", mapped, copied)
				}
			})
		}
	}
}

func TestNativeCodeFindsItsMemoryAsItExpects(t *testing.T) {
	w := newWorkspace(t, 25)
	w.WriteJar("native.jar", w.compile(25, ".", "Native")...)
	args := []string{"--", "--enable-native-access=ALL-UNNAMED", "-cp", "native.jar", "Native"}
	w.Run(append(strings.Fields(whenReady), args...)...)
	if copied := w.Size(w.images()[0] + "/pages-1.img"); copied > 12<<20 { // Its malloc has given it 51 MiB, its stacks hold over 15, and it has mapped 4 itself.
		t.Errorf("%d bytes are copied", copied)
	}
	w.expect(w.wantRestored(w.feed("go", append([]string{"restore"}, args...)...)), "returned=true\nkept=true\nwiped=true\npurged=true\ngrown=true\ncleared=true\n")
}

func TestRestoresShareTheirMemoryAndOutliveTheSnapshot(t *testing.T) {
	w := newWorkspace(t, 17)
	orders := []string{"-XX:TieredStopAtLevel=1", "churn:1"}
	w.snapshot(orders...)
	memory := w.images()[0] + "/memory"
	w.Tool("dd", "if="+memory, "iflag=nocache", "count=0") // This drops it from the page cache.
	a, b := w.start(probing("restore", orders...)...).answers(), w.start(probing("restore", orders...)...).answers()
	w.Await("the whole file to be read ahead", func() bool { return w.isCached(memory) })
	for _, s := range []session{a, b} {
		s.Send("gc\n")
		s.answers()
	}
	var stats struct{ JVMs []running.JVM }
	w.Must(json.Unmarshal([]byte(w.Run("stats", "--jvms", "--json")), &stats))
	key := w.Stats("--snapshots").SnapshotList[0].Key
	if len(stats.JVMs) != 2 {
		t.Fatalf("stats lists %+v", stats.JVMs)
	}
	if j := stats.JVMs[0]; j.Snapshot != key || j.SnapshotSharedBytes < 1<<20 || j.SnapshotPrivateBytes == 0 {
		t.Errorf("stats says %+v", j)
	}

	w.Run("remove", w.Cache, "snapshots/"+key)
	w.Run("gc")
	w.expect(fmt.Sprint(w.images()), "[]")
	want := strings.Fields(w.Tool(w.Java(), append(probing("", orders...)[1:], "churn:1")...))[1]
	a.Send("churn:1\n")
	a.WantLine(want)
}

func (w workspace) isCached(path string) bool {
	f, err := os.Open(path)
	w.Must(err)
	defer f.Close()
	var stat unix.Cachestat_t
	w.Must(unix.Cachestat(uint(f.Fd()), &unix.CachestatRange{}, &stat, 0))
	return int64(stat.Cache)*int64(os.Getpagesize()) == w.Size(path)
}
