package harness

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"classfs/integration/testenv"

	"github.com/google/go-cmp/cmp"
)

// Must ends the workspace's test if err is not nil.
func (w *Workspace) Must(err error) {
	w.T.Helper()
	testenv.Must(w.T, err)
}

// NeedRoot skips the test unless root runs it.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can make namespaces and act as other users")
	}
}

// Await polls until done reports true. The pauses grow with the wait,
// so that a long one does not take the CPU from what it waits for.
func (w *Workspace) Await(what string, done func() bool) {
	w.T.Helper()
	for start := time.Now(); !done(); time.Sleep(min(5*time.Millisecond+time.Since(start)/20, 250*time.Millisecond)) {
		if time.Since(start) > 2*time.Minute {
			w.T.Fatalf("timed out waiting for %s", what)
		}
	}
}

// AwaitPort waits until something listens on a port of loopback.
func (w *Workspace) AwaitPort(port string) {
	w.T.Helper()
	w.Await("port "+port, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
}

// WantEqual checks that got and want have the same type and content.
func (w *Workspace) WantEqual(what string, got, want any) {
	w.T.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.T.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// WantBelow checks that path lies in dir.
func (w *Workspace) WantBelow(dir, path string) {
	w.T.Helper()
	if !strings.HasPrefix(path, dir+"/") {
		w.T.Errorf("%s does not lie in %s", path, dir)
	}
}

// WantContains checks that text holds each of parts.
func (w *Workspace) WantContains(text string, parts ...string) {
	w.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.T.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// WantMatch checks that text matches each of the patterns, in which ^ and $ are the ends of a line.
func (w *Workspace) WantMatch(text string, patterns ...string) {
	w.T.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			w.T.Errorf("no match for %q in:\n%s", pattern, text)
		}
	}
}

// WantFailure checks that classfs exited with 1, and printed one line that holds all of words.
func (w *Workspace) WantFailure(r Result, words ...string) {
	w.T.Helper()
	lacks := func(word string) bool { return !strings.Contains(r.Stderr, word) }
	if r.Code != 1 || !strings.HasPrefix(r.Stderr, "classfs: ") || strings.Count(r.Stderr, "\n") != 1 || slices.ContainsFunc(words, lacks) {
		w.T.Errorf("got %+v, want exit 1 and one line with %q", r, words)
	}
}

// WantUnchanged checks that nothing below dir is written during do.
func (w *Workspace) WantUnchanged(dir string, do func()) {
	w.T.Helper()
	describe := func() map[string]string {
		all := map[string]string{}
		for path, info := range w.Files(dir) {
			all[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return all
	}
	before := describe()
	do()
	w.WantEqual("the files in "+dir, describe(), before)
}

// Classpaths returns the sorted names of the cache's classpaths.
func (w *Workspace) Classpaths() (names []string) {
	w.T.Helper()
	for _, p := range w.Stats("--classpaths").ClasspathList {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return names
}

// WantClasspaths checks the sorted names of the cache's classpaths.
func (w *Workspace) WantClasspaths(want ...string) {
	w.T.Helper()
	w.WantEqual("the classpaths", w.Classpaths(), want)
}

// WantArchives checks how many archives the cache holds.
func (w *Workspace) WantArchives(want int64) {
	w.T.Helper()
	w.WantEqual("archives in the cache", w.Stats().AOTArchives, want)
}
