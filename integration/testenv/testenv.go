// Package testenv finds what tests need from the machine: JDKs, the built
// applications, FUSE and other tools. `make test` provides them all.
//
// Where one is missing, a test is skipped, except under CI=true, where it
// fails: a green CI must mean that everything ran. Under -short, as in
// `make check`, a test that asks for a JDK or an application is always skipped.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// JDK returns the home of the JDK with the given feature release, such as 17.
// The path holds no links, so it is the one that the JVM reports as java.home.
func JDK(t testing.TB, feature int) string {
	t.Helper()
	skipIfShort(t)
	home, err := filepath.EvalSymlinks(filepath.Join(Root(t), "build", "jdk", strconv.Itoa(feature)))
	need(t, fmt.Sprintf("JDK %d (make setup)", feature), err)
	return home
}

// Artifact returns the path of a file or folder in build/apps, such as
// "sample.jar". All tests share it: copy it before changing it.
func Artifact(t testing.TB, name string) string {
	t.Helper()
	skipIfShort(t)
	path := filepath.Join(Root(t), "build", "apps", name)
	_, err := os.Stat(path)
	need(t, name+" (make apps)", err)
	return path
}

// FUSE returns only if this process has what it takes to mount a filesystem.
func FUSE(t testing.TB) {
	t.Helper()
	_, err := exec.LookPath("fusermount3")
	need(t, "FUSE (make setup)", err)
	dev, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	need(t, "FUSE", err)
	if err := dev.Close(); err != nil {
		t.Fatal(err)
	}
}

// Tools returns only if these programs are installed.
func Tools(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		need(t, program+" (make setup)", err)
	}
}

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	if errRoot != nil {
		t.Fatal(errRoot)
	}
	return root
}

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a JVM or what one has built")
	}
}

func need(t testing.TB, what string, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("needs %s: %v", what, err)
	default:
		t.Skipf("needs %s: %v", what, err)
	}
}

// The root is found before any test can change the working directory.
var root, errRoot = findRoot()

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no go.mod above the working directory")
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
