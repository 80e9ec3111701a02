package lifecycle

import (
	"strings"
	"syscall"
	"testing"

	"classfs/cache/procs"
	"classfs/integration/testenv"
)

func TestTrainRunsOnceUntilReady(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, ready, then string }{
		{"exit", "exit", "exit=0"},
		{"port", "port:PORT", "serve=PORT"},
		{"url", "http://127.0.0.1:PORT/health", "serve=PORT"},
		{"log", "log:^Star+ted$", "sleep"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := parallelWorld(t)
			a, port := w.deploy(plainApp), strings.NewReplacer("PORT", testenv.Port(w.T))
			r := w.Try(a.command("train --ready "+port.Replace(c.ready)+" --", "mark", "hook", "say=Started", port.Replace(c.then))...)
			if r.Code != 0 || r.Stdout != "version-1 none\nStarted\nbye\n" || w.runs() != 1 {
				t.Errorf("got %+v after %d runs, want the output of one run that ends in order", r, w.runs())
			}
			w.wantText(r.Stderr, `\Aclassfs: the archive holds [\d,]+ classes.*\n\z`)
			w.wantHit(a)
		})
	}
}

func TestTrainingThatFailsBuildsNothing(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	w.wantFailure(w.Try(a.command("train --ready log:never --timeout 500ms --", "sleep")...), "timed out")
	w.wantFailure(w.Try(a.command("train --", "exit=3")...), "exit status 3")
	w.wantFailure(w.Try(a.command("train --ready log:never --")...), "before it was ready")
	w.wantFailure(w.Try(a.command("train -- -Xshare:off", "mark")...), "-Xshare")

	train := w.start(a.command("train --", "sleep")...)
	train.line()
	jvms := children(train.Process)
	w.must(train.cmd.Process.Signal(syscall.SIGTERM))
	w.wantFailure(train.finish())
	if len(jvms) != 1 || alive(jvms[0]) {
		t.Errorf("train had the children %v, want one that ends with it", jvms)
	}

	w.Run("wait")
	w.wantArchives(0)
	if w.runs() != 0 {
		t.Error("a command that can have no archive was run")
	}
}

// alive is false for a zombie too.
func alive(p procs.Process) bool { return len(p.Read("cmdline")) > 0 }

func TestPrepareBuildsARedeployWithoutRunningIt(t *testing.T) {
	t.Parallel()
	for _, a := range []app{plainApp, fatApp} {
		t.Run(a.file, func(t *testing.T) {
			w := parallelWorld(t)
			prepare := w.deploy(a).command("prepare --", "mark")
			w.wantFailure(w.Try(prepare...), "classfs train")
			old := w.wantHit(w.warm(a))
			w.deploy(a.next())
			w.Run(prepare...)
			w.Run(a.command("explain --check")...)
			if archive := w.wantHit(a.next()); archive == old || w.runs() != 0 {
				t.Errorf("got %s after %d runs, want a new archive and no run", archive, w.runs())
			}
		})
	}
}

func TestWaitWithNothingPendingMakesNothing(t *testing.T) {
	w := parallelWorld(t)
	w.unchanged(w.Dir, func() { w.Run("wait") })
}
