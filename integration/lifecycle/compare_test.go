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
	if w.Runs() != 6 {
		t.Errorf("the application ran %d times, want 6", w.Runs())
	}

	var result compare.Result
	w.Must(json.Unmarshal([]byte(r.Stdout), &result))
	if result.Launches != (compare.Launches{Total: 2, Hits: 2}) {
		t.Errorf("the measured launches are %+v, want 2 hits", result.Launches)
	}
	for _, side := range []compare.Side{result.Java, result.Classfs} {
		if len(side.Millis) != 2 || side.MedianMillis <= 0 || side.MedianPeakBytes < 1<<20 {
			t.Errorf("got %+v, want the time and memory of 2 runs", side)
		}
	}
}
