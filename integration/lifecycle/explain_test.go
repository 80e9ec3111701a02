package lifecycle

import (
	"maps"
	"os"
	"strings"
	"testing"

	"classfs/integration/harness"
)

func TestExplainStartsNothingAndWritesNothing(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder()
	explain := func(a harness.App) {
		t.Helper()
		w.WantUnchanged(w.Dir, func() { w.Run(a.Args("explain", "mark")...) })
		if daemons := w.Daemons(); len(daemons) > 0 {
			t.Errorf("explain started %v", daemons)
		}
	}
	explain(w.Deploy(harness.PlainApp))
	explain(w.Deploy(harness.FatApp))
	explain(w.Train(harness.FatApp))
	explain(harness.PlainApp)
	w.Must(os.RemoveAll(w.Sidecar()))
	explain(harness.FatApp)
}

// The line of a miss names files that only a launch makes.
func TestFirstLineOfExplainRunsInAShell(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	const awkward = "it's \"$HOME\" `id` \\ * \t\n!é"
	run := func(a harness.App, options string) string {
		t.Helper()
		line, _, _ := strings.Cut(w.Run(a.Args("explain "+options, "say="+awkward, "")...), "\n")
		r := w.Exec(w.Command("bash", "-c", line))
		first, ok := strings.CutSuffix(r.Stdout, awkward+"\n")
		if !ok {
			t.Errorf("%s\ngave %+v", line, r)
		}
		r.Stdout = first
		return w.WantRan(a, r)
	}
	run(w.Deploy(harness.FatApp), "-Xshare:off")
	if run(w.Train(harness.FatApp), "") == harness.NoArchive {
		t.Error("the line of a hit gave the JVM no archive")
	}
}

func TestEveryMissAndFallbackIsExplainedAndCounted(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	counted := map[string]int64{}
	expect := func(w *harness.Workspace, reason, why, fix string, args ...string) {
		t.Helper()
		outcome, _, _ := strings.Cut(reason, ".")
		text := w.Run(append([]string{"explain"}, args...)...)
		if w.WantMatch(text, "^"+outcome+": +.*"+why); fix != "" {
			w.WantMatch(text, "^fix: +.*"+fix)
		}
		w.Try(append([]string{"java"}, args...)...)
		counted[reason]++
		if got := w.Stats().Reasons; !maps.Equal(got, counted) {
			t.Errorf("java %q: counted %v, want %v", args, got, counted)
			counted = got
		}
	}
	jar := w.Deploy(harness.PlainApp).Args("")
	expect(w, "miss.new", "no archive yet", "classfs wait", jar...)
	expect(w, "miss.pending", "not built yet", "classfs wait", jar...)
	w.Run("wait")
	w.WantMatch(w.Run(harness.PlainApp.Args("explain")...), `^hit: `, `^archive: +`+w.WantHit(harness.PlainApp)+"$")

	expect(w, "miss.changed", "has gained -XX:-UseCompressedOops", "classfs wait", harness.PlainApp.Args("-XX:-UseCompressedOops")...)
	expect(w, "fallback.options", "-Xshare", "Remove -Xshare", harness.PlainApp.Args("-Xshare:off")...)
	expect(w, "fallback.command", "missing.jar", "", "-jar", "missing.jar")
	expect(w.WithJDK(8), "fallback.jdk", "8", ".", jar...)
	w.Deploy(harness.PlainApp.Next())
	expect(w, "miss.changed", "(app.jar has changed|other jars)", "classfs wait", jar...)

	if s := w.Stats(); s.Hits != 1 || s.Misses != 4 || s.Fallbacks != 3 {
		t.Errorf("got %d hits, %d misses and %d fallbacks, want 1, 4 and 3", s.Hits, s.Misses, s.Fallbacks)
	}
	w.WantMatch(w.Run("stats"), `^misses +4 +changed 2, new 1, pending 1$`, `^fallbacks +3 +command 1, jdk 1, options 1$`)
	w.WithCache(w.Path("a:b", "c.cfs")).WantExplained(harness.PlainApp, "fallback", "':'", "Move the cache")
}

func TestCheckPassesOnlyWithAnAcceptedArchive(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	check := a.Args("explain --check", "mark")
	w.WantFailure(w.Try(check...), "no archive")
	w.Train(a)
	w.WantMatch(w.Run(check...), "accepts the archive")
	w.WantFailure(w.Try(a.Args("explain --check -Xshare:off")...), "no archive")
	w.Deploy(a.Next())
	w.WantFailure(w.Try(check...), "no archive")
	w.WantEqual("runs of the application", w.Runs(), 0)
}
