package snapshot

import (
	"os"
	"strings"
	"testing"
)

func TestLogsGoOnAtTheirPresentEnd(t *testing.T) {
	t.Parallel()
	t.Run("root", func(t *testing.T) { testLogs(newWorkspace(t, 17), false) })
	t.Run("ordinary user", func(t *testing.T) { testLogs(newWorkspace(t, 25), true) })
}

func testLogs(w workspace, unprivileged bool) {
	w.Write("logs/app.log", "old")
	if unprivileged {
		w = w.asNobody()
	}
	// It looks at its folder as logging libraries do.
	orders := []string{"-Xlog:gc:file=logs/gc.log", "touch:logs/app.log", "exists:logs/app.log.1", "append:logs/app.log", "write:logs/plain.out", "list:logs", "use"}
	w.WantContains(w.Try(probing(whenReady, orders...)...).Stderr, "each restore will append to "+w.Path("logs/plain.out"))
	both := func() string { return w.Read("logs/app.log") + " " + w.Read("logs/plain.out") }
	collections := func(name string) int { return strings.Count(w.Read(name), "System.gc()") }
	for _, want := range []string{"old!! !!", "old!!! !!!"} {
		w.restored("use gc", orders...)
		w.expect(both(), want)
	}

	w.Must(os.Rename(w.Path("logs/app.log"), w.Path("logs/app.log.1")))
	w.Must(os.Rename(w.Path("logs/gc.log"), w.Path("logs/gc.log-20270104.gz")))
	w.Must(os.Truncate(w.Path("logs/plain.out"), 1))
	w.restored("use gc", orders...)
	w.expect(both()+" "+w.Read("logs/app.log.1"), "! !! old!!!")
	if old, recent := collections("logs/gc.log-20270104.gz"), collections("logs/gc.log"); old != 2 || recent != 1 {
		w.T.Errorf("the JVM's logs tell of %d and %d collections, want 2 and 1", old, recent)
	}

	w.Write("logs/app.properties", "")
	w.fellBack(w.restore("", orders...), "logs has changed")
}

func TestJournalThatIsReadAtTheStartIsNoLog(t *testing.T) {
	w := newWorkspace(t, 17)
	orders := []string{"replay:journal", "append:journal"}
	w.snapshot(orders...)
	w.restored("use", orders...)
	r := w.restore("", orders...)
	w.fellBack(r, "journal has changed")
	w.expect(r.Stdout, "1\nready\n")
}

func TestOtherFilesThatAreWrittenRefuseTheSnapshot(t *testing.T) {
	w := newWorkspace(t, 17)
	r := w.Try(probing(whenReady, "lock:locked", "overwrite:patched", "write:deleted", "delete:deleted", "append:fine.log")...)
	w.WantContains(r.Stderr, "/locked, open for writing", "/patched, open for writing", "/deleted (deleted), open for writing", "beforeCheckpoint")
	if r.Code != 1 || strings.Contains(r.Stderr, "fine.log") || len(w.images()) > 0 {
		t.Errorf("got %+v, and %v", r, w.images())
	}
}
