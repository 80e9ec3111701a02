package snapshot

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestOnlySeededGeneratorsRepeat(t *testing.T) {
	onEachJDK(t, func(t *testing.T, w workspace) {
		w.snapshot("generators")
		drawn := map[string]map[string]bool{}
		for range 3 {
			for name, value := range fieldsOf(w.restored("draw", "generators")) {
				if drawn[name] == nil {
					drawn[name] = map[string]bool{}
				}
				drawn[name][value] = true
			}
		}
		for _, name := range []string{"DRBG", "NATIVEPRNG", "SHA1PRNG", "algorithm L32X64MixRandom", "racer"} {
			if drawn[name] == nil {
				t.Errorf("nothing was drawn from %s", name)
			}
		}
		for name, values := range drawn {
			if want := map[bool]int{true: 1, false: 3}[strings.HasPrefix(name, "seeded")]; len(values) != want {
				t.Errorf("%s gave %v in three restores, want %d values", name, values, want)
			}
		}
		// The second long of new Random(42), as the specification of Random has it.
		if !drawn["seeded Random"]["-5843495416241995736"] {
			t.Errorf("a seeded Random left its sequence: %v", drawn["seeded Random"])
		}
	})
}

func TestTimersNeitherStallNorBurst(t *testing.T) {
	t.Parallel()
	t.Run("root", func(t *testing.T) { testTimers(t, newWorkspace(t, 25)) })
	t.Run("ordinary user", func(t *testing.T) { testTimers(t, newWorkspace(t, 17).asNobody()) })
}

func testTimers(t *testing.T, w workspace) {
	t.Helper()
	const period, pause = 100, 3 * time.Second
	w.snapshot("timers")
	time.Sleep(pause) // The snapshot lies in the cache for this long.
	before := time.Now().UnixMilli()
	got := map[string]int64{}
	for name, value := range fieldsOf(w.restored("ticks", "timers")) {
		got[name], _ = strconv.ParseInt(value, 10, 64)
	}
	if got["now"] < before || got["now"] > time.Now().UnixMilli() {
		t.Errorf("the wall clock is wrong: %v", got)
	}
	awake := got["now"] - got["began"] - pause.Milliseconds()
	if got["monotonic"] <= 0 || got["monotonic"] > awake {
		t.Errorf("the monotonic clock did not stand still: %v", got)
	}
	for _, name := range []string{"timer", "executor"} {
		if got[name] > got["monotonic"]/period+10 {
			t.Errorf("the %s made up for the pause: %v", name, got)
		}
	}
}

func TestVolatileVariablesAreRenewed(t *testing.T) {
	onEachJDK(t, func(_ *testing.T, w workspace) {
		w = w.with("CLASSFS_VOLATILE=RUN_*")
		w.with("HOSTNAME=pod-1", "INVOCATION_ID=one", "SSH_TTY=/dev/pts/1", "RUN_ID=1").snapshot("env:HOSTNAME")
		later := w.with("INVOCATION_ID=two=2", "JOURNAL_STREAM=8:2", "RUN_ID=2")
		out := later.with("HOSTNAME=pod-1").restored("env:INVOCATION_ID env:SSH_TTY env:JOURNAL_STREAM env:RUN_ID child-env:RUN_ID", "env:HOSTNAME")
		w.expect(out, "INVOCATION_ID=two=2\nSSH_TTY=null\nJOURNAL_STREAM=8:2\nRUN_ID=2\n2\n")

		r := later.with("HOSTNAME=pod-2").restore("env:HOSTNAME", "env:HOSTNAME")
		w.expect(r.Stdout, "HOSTNAME=pod-2\n")
		w.expect(r.Stderr, "classfs: the application read HOSTNAME before the snapshot, and may have kept the old value\n")

		w.with("RUN_ID=1", "SHLVL=8").snapshot("copy-env")
		if r := w.with("RUN_ID=2", "SHLVL=9").restore("", "copy-env"); !strings.Contains(r.Stderr, "read RUN_ID before") {
			w.T.Errorf("a copy of all variables went unnoticed: %+v", r)
		}
	})
}
