// Package install_test tests what `make dist` and `go install` give a user.
package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"testing"

	"classfs/integration/rig"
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

type world struct{ *rig.World }

func newWorld(t *testing.T, tools ...string) world {
	t.Helper()
	testenv.Tools(t, tools...)
	t.Parallel()
	return world{rig.New(t)}
}

// released returns the one file of `make dist` that matches pattern.
func (w world) released(pattern string) string {
	w.T.Helper()
	w.check(makeDist())
	paths, _ := filepath.Glob(filepath.Join(dist, pattern))
	if len(paths) != 1 {
		w.T.Fatalf("%s matches %q", pattern, paths)
	}
	return paths[0]
}

// unpacked returns a world with the .deb's contents in usr/, and its classfs first on PATH.
func unpacked(t *testing.T, tools ...string) world {
	t.Helper()
	w := newWorld(t, append(tools, "dpkg-deb")...)
	w.sh(`dpkg-deb --extract "$1" .`, w.released("*.deb"))
	return w.using(w.Path("usr/bin/classfs"))
}

func (w world) using(binary string) world {
	other := w.With("PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"))
	other.Binary = binary
	return world{other}
}

// sh runs a script that must succeed, and returns its output.
func (w world) sh(script string, args ...string) string {
	w.T.Helper()
	return w.succeed(w.Command("sh", append([]string{"-ec", script, "sh"}, args...)...))
}

func (w world) succeed(cmd *exec.Cmd) string {
	w.T.Helper()
	r := w.Exec(cmd)
	if r.Code != 0 {
		w.T.Fatalf("%s: exit %d\n%s%s", cmd, r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

func (w world) check(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// match checks text against patterns in which ^ and $ are the ends of a line.
func (w world) match(text string, patterns ...string) {
	w.T.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			w.T.Errorf("no %q in:\n%s", pattern, text)
		}
	}
}

// saveReader writes reader.jar, which holds the application in testdata and the resources text0 to text9.
func (w world) saveReader() string {
	w.T.Helper()
	source, err := os.ReadFile("testdata/Reader.java")
	w.check(err)
	entries := jartest.Compile(w.T, testenv.JDK(w.T, 17), "17", jartest.File("Reader.java", string(source)))
	entries = append(entries, jartest.Manifest("Main-Class: Reader"))
	for n := range 10 {
		entries = append(entries, jartest.File(fmt.Sprint("text", n), fmt.Sprint("content ", n)))
	}
	return jartest.Save(w.T, w.Path("reader.jar"), jartest.Build(w.T, entries...))
}
