package lifecycle

import (
	"encoding/json"
	"testing"

	"classfs/integration/harness"
	"classfs/vmshim/compare"
)

func TestCompareRunsTheApplicationAsOftenAsItSays(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	app := w.Deploy(harness.PlainApp)
	r := w.Try(app.Args("compare --runs 2 --json --ready log:^up$ --", "mark", "say=up", "sleep")...)
	w.WantMatch(r.Stderr, `\Aclassfs: the application will run 6 times: .*\n\z`)
	w.WantEqual("runs of the application", w.Runs(), 6)

	var result compare.Result
	w.Must(json.Unmarshal([]byte(r.Stdout), &result))
	w.WantEqual("the measured launches", result.Launches, compare.Launches{Total: 2, Hits: 2})
	for _, side := range []compare.Side{result.Java, result.Classfs} {
		if len(side.Millis) != 2 || side.MedianMillis <= 0 || side.MedianPeakBytes < 1<<20 {
			t.Errorf("got %+v, want the time and memory of 2 runs", side)
		}
	}
}

func TestCompareRunsACommandWithAndWithoutTheLauncher(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	app := w.Deploy(harness.PlainApp)
	// The user's own JAVA_HOME leads to the launcher, which the plain side must not use.
	w.Run("home", "home")
	w = w.Without("CLASSFS_VM").With("JAVA_HOME=" + w.Path("home"))
	const script = `"$JAVA_HOME/bin/java" -version && "$JAVA_HOME/bin/java" -jar "$0" >>output`
	r := w.Try("compare", "--runs", "1", "--command", "--", "sh", "-c", script, app.File)
	w.WantMatch(r.Stderr, `\Aclassfs: the application will run 4 times: .*\n\z`)
	w.WantMatch(r.Stdout, `^plain java +\d+ ms .* 1\.00x +\d+ MiB$`, `^classfs +\d+ ms .*x +\d+ MiB$`)
	// The first measured run is the plain one, and only it and the first of all have no archive.
	w.WantMatch(w.Read("output"), `\Aversion-1 none\nversion-1 /.*\nversion-1 none\nversion-1 /.*\n\z`)
}
