package mount_test

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"classfs/cache/procs"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

//go:embed testdata/Main.java
var mainSource string

const (
	rounds = 100 // that the application has classes and stripes for
	stripe = 128 << 10
)

var compiled struct {
	sync.Mutex
	classes []jartest.Entry
}

// app returns the entries of the application in testdata, and any more.
func app(t testing.TB, more ...jartest.Entry) []jartest.Entry {
	t.Helper()
	compiled.Lock()
	defer compiled.Unlock()
	var source, stripes strings.Builder
	for n := range rounds {
		fmt.Fprintf(&source, "class C%d {}\n", n)
		stripes.WriteString(strings.Repeat(string(rune(n)), stripe))
	}
	if compiled.classes == nil {
		compiled.classes = jartest.Compile(t, testenv.JDK(t, 17), "17", jartest.File("app/Main.java", mainSource+source.String()))
	}
	own := []jartest.Entry{jartest.Manifest("Main-Class: app.Main"), jartest.File("stripes", stripes.String())}
	return slices.Concat(own, compiled.classes, more)
}

func java(t testing.TB, feature int) string {
	t.Helper()
	return filepath.Join(testenv.JDK(t, feature), "bin", "java")
}

func eachJDK(t *testing.T, test func(t *testing.T, feature int)) {
	t.Helper()
	t.Parallel()
	for _, feature := range []int{17, 25} {
		t.Run(fmt.Sprint(feature), func(t *testing.T) { test(t, feature) })
	}
}

// warmed returns a mounted world whose launcher has an archive for app.jar.
func warmed(t *testing.T, feature int) world {
	t.Helper()
	w := mounted(t, app(t)...).with("CLASSFS_VM=" + testenv.JDK(t, feature))
	w.Run("train", "--", "-jar", "app.jar")
	return w
}

// archiveOf launches app.jar and returns the archive that the JVM has mapped.
func (w world) archiveOf(program string, args ...string) string {
	w.T.Helper()
	vm := w.start(program, append(args, w.Path("app.jar"))...)
	defer vm.end()
	held := vm.Held()
	i := slices.IndexFunc(held, func(path string) bool { return strings.Contains(path, "/aot/") })
	if i < 0 {
		w.T.Fatalf("no archive among %q", held)
	}
	return held[i]
}

// A jvm is the application, waiting to be told which class to load.
type jvm struct {
	procs.Process
	w   world
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// startApp runs the classpath "app" from the mount.
func (w world) startApp(java string) *jvm {
	w.T.Helper()
	return w.start(java, "@"+w.at("classpaths/app/args"), w.at("classpaths/app/classes/stripes"))
}

func (w world) start(program string, args ...string) *jvm {
	w.T.Helper()
	cmd := w.Command(program, args...)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	w.check(err)
	out, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	vm := &jvm{procs.Process{PID: cmd.Process.Pid}, w, cmd, in, bufio.NewReader(out)}
	vm.hear("hello\n")
	return vm
}

func (vm *jvm) hear(want string) {
	vm.w.T.Helper()
	if got, err := vm.out.ReadString('\n'); got != want {
		vm.w.T.Fatalf("the JVM said %q, %v; want %q", got, err, want)
	}
}

// load has the JVM load a class and touch a page that are new to it. While it
// is at that, meanwhile runs.
func (vm *jvm) load(n int, meanwhile ...func()) {
	vm.w.T.Helper()
	_, err := fmt.Fprintln(vm.in, n)
	vm.w.check(err)
	for _, f := range meanwhile {
		f()
	}
	vm.hear(fmt.Sprintf("app.C%d %d\n", n, n))
}

func (vm *jvm) end() {
	vm.w.T.Helper()
	vm.w.check(vm.in.Close())
	vm.w.check(vm.cmd.Wait())
}

// dropPages leaves the JVM none of the pages of its files on the mount that it has not mapped.
func (vm *jvm) dropPages() {
	vm.w.T.Helper()
	for _, path := range procs.Below(vm.w.mnt, vm.Held()) {
		vm.w.dropPages(path)
	}
}
