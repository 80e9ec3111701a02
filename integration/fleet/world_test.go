// Package fleet tests push and pull against a real registry, and the recipes in
// docs/containers in namespaces.
package fleet

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"classfs/integration/rig"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// A machine has a cache, a folder and a JDK of its own.
type machine struct{ *rig.World }

func newMachine(t testing.TB, feature int) machine {
	t.Helper()
	w := rig.New(t)
	return machine{w.With("CLASSFS_VM="+testenv.JDK(t, feature), "CLASSFS_BUILD=off", "CLASSFS_BASE=off", "RUNS="+w.Path("runs"))}
}

func eachJDK(t *testing.T, features []int, test func(t *testing.T, feature int)) {
	t.Parallel()
	for _, feature := range features {
		t.Run(fmt.Sprint("JDK ", feature), func(t *testing.T) {
			t.Parallel()
			test(t, feature)
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// tool runs a program that must succeed.
func (m machine) tool(program string, args ...string) {
	m.T.Helper()
	if r := m.Exec(m.Command(program, args...)); r.Code != 0 {
		m.T.Fatalf("%s %q: %+v", program, args, r)
	}
}

// start runs cmd until the test ends.
func (m machine) start(cmd *exec.Cmd) {
	m.T.Helper()
	must(m.T, cmd.Start())
	m.T.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

func (m machine) awaitPort(port string) {
	m.T.Helper()
	m.Await("port "+port, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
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

var compiled struct {
	sync.Mutex
	entries []jartest.Entry
}

func (a app) classes(t testing.TB, pkg string) (entries []jartest.Entry) {
	t.Helper()
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.entries == nil {
		compiled.entries = jartest.Compile(t, testenv.JDK(t, 17), "8",
			jartest.File("App.java", read(t, "testdata/App.java")), jartest.File("Library.java", read(t, "testdata/Library.java")))
	}
	patch := strings.NewReplacer("version-1", fmt.Sprint("version-", a.version), "library-1", fmt.Sprint("library-", a.library))
	for _, e := range compiled.entries {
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
		write(t, filepath.Join(filepath.Dir(path), "library.jar"), string(jartest.Build(t, library...)))
	}
	return write(t, path, string(jartest.Build(t, entries...)))
}

// A start is what the application says of itself.
type start struct {
	archive, inode string // that its JVM has mapped, or "none"
	source         string // of its library
	pid            string
	read           int // bytes, by the launcher and the JVM
}

func (a app) parse(t testing.TB, r rig.Result) start {
	t.Helper()
	words, want := strings.Fields(r.Stdout), fmt.Sprintf("library-%d version-%d ", a.library, a.version)
	if r.Code != 0 || r.Stderr != "" || len(words) != 7 || !strings.HasPrefix(r.Stdout, want) {
		t.Fatalf("got %+v, want one line that starts with %q", r, want)
	}
	read, err := strconv.Atoi(words[6])
	must(t, err)
	return start{words[2], words[3], words[4], words[5], read}
}

// firstStart checks that a has never run here, and that it now starts from an archive below root.
func (m machine) firstStart(a app, root string, args ...string) start {
	m.T.Helper()
	if _, err := os.Stat(m.Path("runs")); err == nil {
		m.T.Error("the application has run before")
	}
	return m.wantHit(a, root, args...)
}

func (m machine) wantHit(a app, root string, args ...string) start {
	m.T.Helper()
	s := a.parse(m.T, m.Try(append([]string{"java"}, args...)...))
	if !strings.HasPrefix(s.archive, root+"/aot/") {
		m.T.Errorf("it started from %s, want an archive below %s:\n%s", s.archive, root, m.Run(append([]string{"explain"}, args...)...))
	}
	return s
}

func (m machine) sidecar() string { return m.Cache + ".d" }

// wantLine runs classfs, whose output must hold all of words.
func (m machine) wantLine(words []string, args ...string) {
	m.T.Helper()
	out := m.Run(args...)
	for _, word := range words {
		if !strings.Contains(out, word) {
			m.T.Errorf("classfs %q says %q, want %q in it", args, out, word)
		}
	}
}

// wantFailure runs classfs, which must fail with one line that holds word.
func (m machine) wantFailure(word string, args ...string) {
	m.T.Helper()
	if r := m.Try(args...); r.Code != 1 || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, word) {
		m.T.Errorf("classfs %q: got %+v, want exit 1 and one line with %q", args, r, word)
	}
}

var (
	kept    = []string{"1 archive kept, 0 rebuilt"}
	rebuilt = []string{"0 archives kept, 1 rebuilt"}
)

// forget makes the machine a new one with the same paths.
func (m machine) forget() {
	m.T.Helper()
	must(m.T, os.RemoveAll(filepath.Dir(m.Cache)))
	must(m.T, os.RemoveAll(m.Path("runs")))
}
