package mount_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"classfs/cache/procs"
	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

const (
	rounds = 100 // that the application has classes and stripes for
	stripe = 128 << 10
)

// app returns the entries of the application in testdata, and any more.
func app(t testing.TB, more ...jartest.Entry) []jartest.Entry {
	t.Helper()
	var source, stripes strings.Builder
	for n := range rounds {
		fmt.Fprintf(&source, "class C%d {}\n", n)
		stripes.WriteString(strings.Repeat(string(rune(n)), stripe))
	}
	main := harness.Sources(t, os.DirFS("testdata"), "Main.java")[0]
	main.Body += source.String()
	own := []jartest.Entry{jartest.Manifest("Main-Class: app.Main"), jartest.File("stripes", stripes.String())}
	return slices.Concat(own, harness.Compile(t, "17", main), more)
}

func java(t testing.TB, feature int) string {
	t.Helper()
	return filepath.Join(testenv.JDK(t, feature), "bin", "java")
}

// warmed returns a mounted cache whose launcher has an archive for app.jar.
func warmed(t *testing.T, feature int) mountPoint {
	t.Helper()
	w := mounted(t, app(t)...).with("CLASSFS_VM=" + testenv.JDK(t, feature))
	w.Run("train", "--", "-jar", "app.jar")
	return w
}

// archiveOf launches app.jar and returns the archive that the JVM has mapped.
func (w mountPoint) archiveOf(program string, args ...string) string {
	w.T.Helper()
	vm := w.start(program, append(args, w.Path("app.jar"))...)
	defer vm.WantSuccess()
	held := vm.OpenPaths()
	i := slices.IndexFunc(held, func(path string) bool { return strings.Contains(path, "/aot/") })
	if i < 0 {
		w.T.Fatalf("no archive among %q", held)
	}
	return held[i]
}

// A jvm is the application, waiting to be told which class to load.
type jvm struct {
	*harness.Process
	w mountPoint
}

// startApp runs the classpath "app" from the mount.
func (w mountPoint) startApp(java string) *jvm {
	w.T.Helper()
	return w.start(java, "@"+w.at("classpaths/app/args"), w.at("classpaths/app/classes/stripes"))
}

func (w mountPoint) start(program string, args ...string) *jvm {
	w.T.Helper()
	return &jvm{w.StartCommand(w.Command(program, args...)).WantLine("hello"), w}
}

// load has the JVM load a class and touch a page that are new to it. While it
// is at that, meanwhile runs.
func (vm *jvm) load(n int, meanwhile ...func()) {
	vm.w.T.Helper()
	vm.Send(fmt.Sprintln(n))
	for _, f := range meanwhile {
		f()
	}
	vm.WantLine(fmt.Sprintf("app.C%d %d", n, n))
}

// dropPages leaves the JVM none of the pages of its files on the mount that it has not mapped.
func (vm *jvm) dropPages() {
	vm.w.T.Helper()
	for _, path := range procs.Below(vm.w.mnt, vm.OpenPaths()) {
		vm.w.dropPages(path)
	}
}
