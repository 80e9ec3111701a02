package lifecycle

import (
	"encoding/json"
	"os"
	"strconv"
	"testing"

	"classfs/integration/testenv"
	"classfs/vmshim/running"
)

func TestDumpWarmsTheCommandOfARunningJVM(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(world, app) *child{
		"started by java": func(w world, a app) *child {
			return w.startCommand(w.Command(w.java(), a.command("", "mark", "pause")...))
		},
		"started by classfs": func(w world, a app) *child { return w.start(a.command("java", "mark", "pause")...) },
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			a := w.deploy(fatApp)
			jvm := start(w, a)
			jvm.line()
			w.Run("dump", strconv.Itoa(jvm.PID))
			if r := jvm.finish(); r.Code != 0 || r.Stdout+r.Stderr != "" || w.runs() != 1 {
				t.Errorf("the JVM: %+v, after %d runs", r, w.runs())
			}
			w.wantHit(a)
			w.wantFailure(w.Try("dump", strconv.Itoa(os.Getpid())), "not a JVM")
		})
	}
}

func TestJVMsShareMostOfTheirArchive(t *testing.T) {
	w := parallelWorld(t).with("CLASSFS_VM=" + testenv.JDK(t, 25)) // which would relocate it
	a := w.warm(plainApp)
	for range 2 {
		w.start(a.command("java", "pause")...).line()
	}
	var stats struct{ JVMs []running.JVM }
	w.must(json.Unmarshal([]byte(w.Run("stats", "--jvms", "--json")), &stats))
	if len(stats.JVMs) != 2 {
		t.Fatalf("listed %+v, want two", stats.JVMs)
	}
	for _, jvm := range stats.JVMs {
		if jvm.Archive == "" || jvm.ArchiveSharedBytes <= jvm.ArchivePrivateBytes || jvm.SharedBytes == 0 || jvm.PrivateBytes == 0 {
			t.Errorf("%+v", jvm)
		}
	}
}
