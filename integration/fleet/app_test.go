// Package fleet tests push and pull against a real registry, and the recipes in
// docs/containers in namespaces.
package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// newMachine returns a workspace that stands for one machine, with a cache and a JDK of its own.
func newMachine(t testing.TB, feature int) *harness.Workspace {
	t.Helper()
	m := harness.New(t).WithJDK(feature)
	return m.With("CLASSFS_BASE=off", "RUNS="+m.Path("runs"))
}

// An app is a build of the application in testdata.
type app struct {
	fat              bool // else app.jar, whose Class-Path names library.jar
	version, library int  // one digit each, so that all builds have one size
}

var (
	fatApp   = app{true, 1, 1}
	plainApp = app{false, 1, 1}
)

const ballastSize = 1 << 20

func (a app) classes(t testing.TB, pkg string) (entries []jartest.Entry) {
	t.Helper()
	patch := strings.NewReplacer("version-1", fmt.Sprint("version-", a.version), "library-1", fmt.Sprint("library-", a.library))
	for _, e := range harness.Compile(t, "8", harness.Sources(t, os.DirFS("testdata"), "*.java")...) {
		if strings.HasPrefix(e.Name, pkg+"/") {
			entries = append(entries, jartest.Entry{Name: e.Name, Body: patch.Replace(e.Body), Stored: true})
		}
	}
	return entries
}

// deploy writes a as the jar at path, and returns that.
func (a app) deploy(t testing.TB, path string) string {
	t.Helper()
	library := append(a.classes(t, "lib"), jartest.Entry{Name: "ballast", Body: strings.Repeat("x", ballastSize), Stored: true})
	entries := append([]jartest.Entry{jartest.Manifest("Main-Class: app.App", "Class-Path: library.jar")}, a.classes(t, "app")...)
	if a.fat {
		entries = slices.Concat(
			[]jartest.Entry{jartest.Manifest("Main-Class: org.springframework.boot.loader.JarLauncher", "Start-Class: app.App")},
			jartest.Read(t, testenv.Artifact(t, "boot2.jar"), "org/"),
			jartest.Under("BOOT-INF/classes/", append([]jartest.Entry{{}}, a.classes(t, "app")...)...),
			[]jartest.Entry{jartest.Nested(t, "BOOT-INF/lib/library.jar", library...)})
	} else {
		jartest.Save(t, filepath.Join(filepath.Dir(path), "library.jar"), jartest.Build(t, library...))
	}
	return jartest.Save(t, path, jartest.Build(t, entries...))
}

// A start is what the application says of itself.
type start struct {
	archive, inode string // that its JVM has mapped, or "none"
	source         string // of its library
	pid            string
	read           int // bytes, by the launcher and the JVM
}

func (a app) parse(t testing.TB, r harness.Result) start {
	t.Helper()
	words, want := strings.Fields(r.Stdout), fmt.Sprintf("library-%d version-%d ", a.library, a.version)
	if r.Code != 0 || r.Stderr != "" || len(words) != 7 || !strings.HasPrefix(r.Stdout, want) {
		t.Fatalf("got %+v, want one line that starts with %q", r, want)
	}
	read, err := strconv.Atoi(words[6])
	testenv.Must(t, err)
	return start{words[2], words[3], words[4], words[5], read}
}

// firstStart checks that a has never run here, and that it now starts from an archive below root.
func firstStart(m *harness.Workspace, a app, root string, args ...string) start {
	m.T.Helper()
	if m.Exists("runs") {
		m.T.Error("the application has run before")
	}
	return wantHit(m, a, root, args...)
}

func wantHit(m *harness.Workspace, a app, root string, args ...string) start {
	m.T.Helper()
	s := a.parse(m.T, m.Try(append([]string{"java"}, args...)...))
	if !strings.HasPrefix(s.archive, root+"/aot/") {
		m.T.Errorf("it started from %s, want an archive below %s:\n%s", s.archive, root, m.Run(append([]string{"explain"}, args...)...))
	}
	return s
}

// What a pull says of its archive.
const (
	kept    = "1 archive kept, 0 rebuilt"
	rebuilt = "0 archives kept, 1 rebuilt"
)

// forget makes the machine a new one with the same paths.
func forget(m *harness.Workspace) {
	m.T.Helper()
	m.Must(os.RemoveAll(filepath.Dir(m.Cache)))
	m.Must(os.RemoveAll(m.Path("runs")))
}
