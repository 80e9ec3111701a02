package lifecycle

import (
	"encoding/json"
	"os"
	"strconv"
	"testing"

	"classfs/integration/harness"
	"classfs/vmshim/running"
)

func TestDumpWarmsTheCommandOfARunningJVM(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*harness.Workspace, harness.App) *harness.Process{
		"started by java": func(w *harness.Workspace, a harness.App) *harness.Process {
			return w.StartCommand(w.Command(w.Java(), a.Args("", "mark", "pause")...))
		},
		"started by classfs": func(w *harness.Workspace, a harness.App) *harness.Process {
			return w.Start(a.Args("java", "mark", "pause")...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.Parallel(t).WithJDK(17)
			a := w.Deploy(harness.FatApp)
			jvm := start(w, a)
			jvm.Line()
			w.Run("dump", strconv.Itoa(jvm.PID))
			if r := jvm.Finish(); r.Code != 0 || r.Stdout+r.Stderr != "" || w.Runs() != 1 {
				t.Errorf("the JVM: %+v, after %d runs", r, w.Runs())
			}
			w.WantHit(a)
			w.WantFailure(w.Try("dump", strconv.Itoa(os.Getpid())), "not a JVM")
		})
	}
}

func TestJVMsShareMostOfTheirArchive(t *testing.T) {
	w := harness.Parallel(t).WithJDK(25) // which would relocate it
	a := w.Train(harness.PlainApp)
	for range 2 {
		w.Start(a.Args("java", "pause")...).Line()
	}
	var stats struct{ JVMs []running.JVM }
	w.Must(json.Unmarshal([]byte(w.Run("stats", "--jvms", "--json")), &stats))
	if len(stats.JVMs) != 2 {
		t.Fatalf("listed %+v, want two", stats.JVMs)
	}
	for _, jvm := range stats.JVMs {
		if jvm.Archive == "" || jvm.ArchiveSharedBytes <= jvm.ArchivePrivateBytes || jvm.SharedBytes == 0 || jvm.PrivateBytes == 0 {
			t.Errorf("%+v", jvm)
		}
	}
}
