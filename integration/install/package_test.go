// Package install_test tests what `make dist` and `go install` give a user.
package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// dist is where `make dist` has built for this architecture, once it has.
var dist string

var makeDist = sync.OnceValue(func() error {
	out, err := exec.Command("make", "--directory=../..", "dist", "DIST="+dist, "ARCHES="+runtime.GOARCH).CombinedOutput()
	if err != nil {
		return fmt.Errorf("make dist: %w\n%s", err, out)
	}
	return nil
})

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "classfs-dist"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dist) //nolint:errcheck // there is no test left to fail
	m.Run()
}

// released returns the one file of `make dist` that matches pattern.
func released(w *harness.Workspace, pattern string) string {
	w.T.Helper()
	w.Must(makeDist())
	return w.Only(filepath.Join(dist, pattern))
}

// unpacked returns a workspace with the .deb's contents in usr/, and its classfs first on PATH.
func unpacked(t *testing.T, tools ...string) *harness.Workspace {
	t.Helper()
	testenv.Tools(t, append(tools, "dpkg-deb")...)
	w := harness.Parallel(t)
	sh(w, `dpkg-deb --extract "$1" .`, released(w, "*.deb"))
	return withBinary(w, w.Path("usr/bin/classfs"))
}

// withBinary makes binary the one to test, and puts it first on PATH.
func withBinary(w *harness.Workspace, binary string) *harness.Workspace {
	other := w.With("PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"))
	other.Binary = binary
	return other
}

// sh runs a script that must succeed, and returns its output.
func sh(w *harness.Workspace, script string, args ...string) string {
	w.T.Helper()
	return w.Output(w.Command("sh", append([]string{"-ec", script, "sh"}, args...)...))
}

// saveReader writes reader.jar, which holds the application in testdata and the resources text0 to text9.
func saveReader(w *harness.Workspace) string {
	w.T.Helper()
	entries := harness.Compile(w.T, "17", harness.Sources(w.T, os.DirFS("testdata"), "Reader.java")...)
	entries = append(entries, jartest.Manifest("Main-Class: Reader"))
	for n := range 10 {
		entries = append(entries, jartest.File(fmt.Sprint("text", n), fmt.Sprint("content ", n)))
	}
	return w.WriteJar("reader.jar", entries...)
}
