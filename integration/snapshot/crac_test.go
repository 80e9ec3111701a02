package snapshot

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/testenv"
)

func TestResourcesRunInReverseAndThenInOrder(t *testing.T) {
	onEachJDK(t, func(_ *testing.T, w workspace) {
		orders := []string{"resource:a", "resource:b", "checkpoint"}
		w.expect(w.Run(probing("snapshot", orders...)...), "before b\nbefore a\n")
		r := w.restore("checkpoint", orders...)
		w.expect(r.Stdout+r.Stderr, "after a\nafter b\nrestored\nready\nrefused\n")
	})
}

func TestFailureAfterRestoreIsNoSecondStart(t *testing.T) {
	w := newWorkspace(t, 25)
	w.expect(w.Run(append([]string{"snapshot", "--warm-up", "echo warm"}, probing("--ready log:^ready", "resource:broken")...)...), "ready\nwarm\nbefore broken\n")
	s := w.start(probing("restore", "resource:broken")...)
	said := s.AwaitLine("RestoreException")
	if r := s.end(0); r.Code != 1 || strings.Contains(said+r.Stdout, "ready") {
		t.Errorf("it said %q, and then %+v", said, r)
	}
}

// On port 0, each restore can have a port only if Spring has closed and reopened its server.
func TestSpringBootReopensItsServerAndPool(t *testing.T) {
	onEachJDK(t, func(t *testing.T, w workspace) {
		args := []string{"--", "-Djava.io.tmpdir=" + w.Dir, "-XX:TieredStopAtLevel=1", "-jar", testenv.Artifact(t, "sample-crac.jar"),
			"--server.port=0", "--spring.datasource.hikari.allow-pool-suspension=true"}
		command := []string{"snapshot", "--ready", "log:Started LibraryApplication"}
		if strings.HasSuffix(t.Name(), "21") { // Spring can also ask for it
			command, args = command[:1], slices.Insert(args, 1, "-Dspring.context.checkpoint=onRefresh")
		}
		w.Run(append(command, args...)...)
		for _, s := range []session{w.start(append([]string{"restore"}, args...)...), w.start(append([]string{"restore"}, args...)...)} {
			said := s.AwaitLine("Tomcat started on port")
			books := get("http://127.0.0.1:" + regexp.MustCompile(`started on port (\d+)`).FindStringSubmatch(said)[1] + "/books")
			if r := s.end(syscall.SIGTERM); !strings.Contains(books, "Middlemarch") || r.Code != 143 || strings.Contains(said, "Starting LibraryApplication") {
				t.Errorf("it said %q, answered %q, and then %+v", said, books, r)
			}
		}
	})
}
