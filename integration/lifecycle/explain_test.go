package lifecycle

import (
	"maps"
	"os"
	"strings"
	"testing"

	"classfs/integration/testenv"
)

func TestExplainStartsNothingAndWritesNothing(t *testing.T) {
	w := parallelWorld(t).withBuilder()
	explain := func(a app) {
		t.Helper()
		w.unchanged(w.Dir, func() { w.Run(a.command("explain", "mark")...) })
		if helpers := w.Helpers(); len(helpers) > 0 {
			t.Errorf("explain started %v", helpers)
		}
	}
	explain(w.deploy(plainApp))
	explain(w.deploy(fatApp))
	explain(w.warm(fatApp))
	explain(plainApp)
	w.must(os.RemoveAll(w.sidecar()))
	explain(fatApp)
}

// The line of a miss names files that only a launch makes.
func TestFirstLineOfExplainRunsInAShell(t *testing.T) {
	w := parallelWorld(t)
	const awkward = "it's \"$HOME\" `id` \\ * \t\n!é"
	run := func(a app, options string) string {
		t.Helper()
		line, _, _ := strings.Cut(w.Run(a.command("explain "+options, "say="+awkward, "")...), "\n")
		r := w.Exec(w.Command("bash", "-c", line))
		first, ok := strings.CutSuffix(r.Stdout, awkward+"\n")
		if !ok {
			t.Errorf("%s\ngave %+v", line, r)
		}
		r.Stdout = first
		return w.archiveIn(a, r)
	}
	run(w.deploy(fatApp), "-Xshare:off")
	if run(w.warm(fatApp), "") == noArchive {
		t.Error("the line of a hit gave the JVM no archive")
	}
}

func TestEveryMissAndFallbackIsExplainedAndCounted(t *testing.T) {
	w := parallelWorld(t)
	counted := map[string]int64{}
	expect := func(w world, reason, why, fix string, args ...string) {
		t.Helper()
		outcome, _, _ := strings.Cut(reason, ".")
		text := w.Run(append([]string{"explain"}, args...)...)
		if w.wantText(text, "^"+outcome+": +.*"+why); fix != "" {
			w.wantText(text, "^fix: +.*"+fix)
		}
		w.Try(append([]string{"java"}, args...)...)
		counted[reason]++
		if got := w.Stats().Reasons; !maps.Equal(got, counted) {
			t.Errorf("java %q: counted %v, want %v", args, got, counted)
			counted = got
		}
	}
	jar := w.deploy(plainApp).command("")
	expect(w, "miss.new", "no archive yet", "classfs wait", jar...)
	expect(w, "miss.pending", "not built yet", "classfs wait", jar...)
	w.Run("wait")
	w.wantText(w.Run(plainApp.command("explain")...), `^hit: `, `^archive: +`+w.wantHit(plainApp)+"$")

	expect(w, "miss.changed", "JVM options", "classfs wait", plainApp.command("-XX:-UseCompressedOops")...)
	expect(w, "fallback.options", "-Xshare", "Remove -Xshare", plainApp.command("-Xshare:off")...)
	expect(w, "fallback.command", "missing.jar", "", "-jar", "missing.jar")
	expect(w.with("CLASSFS_VM="+testenv.JDK(t, 8)), "fallback.jdk", "8", ".", jar...)
	w.deploy(plainApp.next())
	expect(w, "miss.changed", "(app.jar has changed|other jars)", "classfs wait", jar...)

	if s := w.Stats(); s.Hits != 1 || s.Misses != 4 || s.Fallbacks != 3 {
		t.Errorf("got %d hits, %d misses and %d fallbacks, want 1, 4 and 3", s.Hits, s.Misses, s.Fallbacks)
	}
	w.wantText(w.Run("stats"), `^misses +4 +changed 2, new 1, pending 1$`, `^fallbacks +3 +command 1, jdk 1, options 1$`)
	w.withCache(w.Path("a:b", "c.cfs")).wantExplained(plainApp, "fallback", "':'", "Move the cache")
}

// wantExplained checks the outcome, the reason and the fix that explain gives.
func (w world) wantExplained(a app, outcome, why, fix string) {
	w.T.Helper()
	w.wantText(w.Run(a.command("explain")...), "^"+outcome+": +.*"+why, "^fix: +.*"+fix)
}

func TestCheckPassesOnlyWithAnAcceptedArchive(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	check := a.command("explain --check", "mark")
	w.wantFailure(w.Try(check...), "no archive")
	w.warm(a)
	w.wantText(w.Run(check...), "accepts the archive")
	w.wantFailure(w.Try(a.command("explain --check -Xshare:off")...), "no archive")
	w.deploy(a.next())
	w.wantFailure(w.Try(check...), "no archive")
	if n := w.runs(); n != 0 {
		t.Errorf("the application was run %d times", n)
	}
}
