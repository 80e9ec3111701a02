package lifecycle

import (
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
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
			w := harness.Parallel(t).WithJDK(17)
			a, port := w.Deploy(harness.PlainApp), strings.NewReplacer("PORT", testenv.Port(w.T))
			r := w.Try(a.Args("train --ready "+port.Replace(c.ready)+" --", "mark", "hook", "say=Started", port.Replace(c.then))...)
			if r.Code != 0 || r.Stdout != "version-1 none\nStarted\nbye\n" || w.Runs() != 1 {
				t.Errorf("got %+v after %d runs, want the output of one run that ends in order", r, w.Runs())
			}
			w.WantMatch(r.Stderr, `\Aclassfs: the archive holds [\d,]+ classes.*\n\z`)
			w.WantHit(a)
		})
	}
}

func TestTrainingThatFailsBuildsNothing(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	w.WantFailure(w.Try(a.Args("train --ready log:never --timeout 500ms --", "sleep")...), "timed out")
	w.WantFailure(w.Try(a.Args("train --", "exit=3")...), "exit status 3")
	w.WantFailure(w.Try(a.Args("train --ready log:never --")...), "before it was ready")
	w.WantFailure(w.Try(a.Args("train -- -Xshare:off", "mark")...), "-Xshare")

	train := w.Start(a.Args("train --", "sleep")...)
	train.Line()
	jvms := harness.Children(train.Process)
	train.Signal(syscall.SIGTERM)
	w.WantFailure(train.Finish())
	if len(jvms) != 1 || harness.Alive(jvms[0]) {
		t.Errorf("train had the children %v, want one that ends with it", jvms)
	}

	w.Run("wait")
	w.WantArchives(0)
	w.WantEqual("runs of a command that can have no archive", w.Runs(), 0)
}

func TestPrepareBuildsARedeployWithoutRunningIt(t *testing.T) {
	t.Parallel()
	for _, a := range []harness.App{harness.PlainApp, harness.FatApp} {
		t.Run(a.File, func(t *testing.T) {
			w := harness.Parallel(t).WithJDK(17)
			prepare := w.Deploy(a).Args("prepare --", "mark")
			w.WantFailure(w.Try(prepare...), "classfs train")
			old := w.WantHit(w.Train(a))
			w.Deploy(a.Next())
			w.Run(prepare...)
			w.Run(a.Args("explain --check")...)
			if archive := w.WantHit(a.Next()); archive == old || w.Runs() != 0 {
				t.Errorf("got %s after %d runs, want a new archive and no run", archive, w.Runs())
			}
		})
	}
}

func TestWaitWithNothingPendingMakesNothing(t *testing.T) {
	w := harness.Parallel(t)
	w.WantUnchanged(w.Dir, func() { w.Run("wait") })
}
