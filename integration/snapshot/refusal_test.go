package snapshot

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestWhatIsLeftOpenRefusesTheSnapshot(t *testing.T) {
	w := newWorkspace(t, 21)
	server, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	w.Must(err)
	defer server.Close()
	holding := []string{"random-access:app.db", fmt.Sprint("connect:", server.Addr().(*net.TCPAddr).Port)}
	names := func(complaint string) {
		t.Helper()
		for _, want := range []string{w.Path("app.db") + ", open for writing", "a connection to " + server.Addr().String()} {
			if !regexp.MustCompile(`descriptor \d+ is ` + regexp.QuoteMeta(want)).MatchString(complaint) {
				t.Errorf("%q does not name %s", complaint, want)
			}
		}
	}

	// One that asked gets an exception, and goes on with both.
	r := w.Try(probing("snapshot", append(holding, "checkpoint", "use", "exit:0")...)...)
	names(r.Stderr)
	w.expect(fmt.Sprint(r.Code, r.Stdout, w.Read("app.db"), w.images()), "1refused\n![]")
	connection, err := server.Accept()
	w.Must(err)
	defer connection.Close()
	if n, err := connection.Read(make([]byte, 1)); n != 1 {
		t.Errorf("the connection did not survive: %v", err)
	}

	s := w.start(probing(whenReady+" --keep-running", append(holding, "hook")...)...)
	names(s.AwaitLine("no snapshot"))
	w.expect(fmt.Sprint(w.images()), "[]")
	if r := s.end(syscall.SIGTERM); r.Code != 1 || !strings.Contains(r.Stdout, "shut down") {
		t.Errorf("it did not keep running: %+v", r)
	}
}

func TestRefusalEndsTheApplicationInOrder(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, order, output, why string }{
		{whenReady, "spawn", "ready\nbefore a\nafter a\nshut down\n", "the child process sleep is running"},
		{whenReady, "resource:unwilling", "ready\nbefore unwilling\nbefore a\nafter a\nafter unwilling\nshut down\n", "IllegalStateException"},
		{whenReady + " --warm-up false", "hook", "ready\nshut down\nshut down\n", "the warm-up failed"},
		{whenReady, "exit:3", "shut down\n", "ended with exit status 3"},
	} {
		t.Run(c.why, func(t *testing.T) {
			w := newWorkspace(t, 17)
			r := w.Try(probing(c.command, "hook", "resource:a", "unpack:page", c.order)...)
			if _, err := os.Stat(w.Path("page")); err == nil {
				t.Error("a file that was to go at exit is left")
			}
			if w.expect(r.Stdout, c.output); r.Code != 1 || !strings.Contains(r.Stderr, c.why) || len(w.images()) > 0 {
				t.Errorf("got %+v, and %v", r, w.images())
			}
		})
	}
}
