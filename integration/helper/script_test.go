// Package helper tests the library for custom class loaders with the real
// binary, a real mount and real JVMs.
package helper

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"classfs/cache"
	"classfs/cache/procs"
	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// A runner runs testdata/Script.java, which drives the library, in a workspace with classfs on its PATH.
type runner struct {
	*harness.Workspace
	options []string
}

// script is compiled by the first test that needs it.
var script struct {
	sync.Mutex
	jar []byte
}

func newRunner(t testing.TB) runner {
	t.Helper()
	w := harness.New(t).WithJDK(17)
	r := runner{Workspace: w.With("PATH=" + filepath.Dir(w.Binary) + ":" + os.Getenv("PATH"))}
	t.Cleanup(r.awaitCommit)
	r.Run("helper", "jar", "helper.jar")
	script.Lock()
	defer script.Unlock()
	if script.jar == nil {
		script.jar = jartest.Build(t, r.compile("Script", "helper.jar")...)
	}
	jartest.Save(t, r.Path("script.jar"), script.jar)
	return r
}

// mountedRunner returns a runner whose cache is mounted at mnt, for a parallel test.
func mountedRunner(t *testing.T) runner {
	t.Helper()
	t.Parallel()
	r := newRunner(t)
	r.Mount()
	return r
}

// compile puts the classes of a file in testdata into the folder classes, and returns them.
func (r runner) compile(name, classPath string) (classes []jartest.Entry) {
	r.T.Helper()
	r.quietly(r.Command(filepath.Join(testenv.JDK(r.T, 17), "bin", "javac"), "-J-XX:TieredStopAtLevel=1", "--release", "11",
		"-cp", classPath, "-d", "classes", filepath.Join(testenv.Root(r.T), "integration", "helper", "testdata", name+".java")))
	files, err := filepath.Glob(r.Path("classes", name+"*.class"))
	r.Must(err)
	for _, file := range files {
		classes = append(classes, jartest.File(filepath.Base(file), r.Read(file)))
	}
	return classes
}

// with returns the runner with more JVM options, or variables.
func (r runner) with(settings ...string) runner {
	for _, s := range settings {
		if strings.HasPrefix(s, "-") {
			r.options = append(slices.Clip(r.options), s)
		} else {
			r.Workspace = r.With(s)
		}
	}
	return r
}

func (r runner) java(args ...string) *exec.Cmd {
	return r.Command(r.Java(), slices.Concat(r.options, args)...)
}

// script returns the command for steps, which are separated by "; ".
func (r runner) script(steps string) *exec.Cmd {
	return r.with("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData").
		java(append([]string{"-cp", "helper.jar:script.jar", "Script"}, strings.Split(steps, "; ")...)...)
}

// quietly returns the words that cmd prints. It must succeed, with nothing on standard error.
func (r runner) quietly(cmd *exec.Cmd) string {
	r.T.Helper()
	return strings.Join(strings.Fields(r.QuietOutput(cmd)), " ")
}

// expect runs steps in a new JVM, and checks all that it prints.
func (r runner) expect(steps, want string) {
	r.T.Helper()
	r.WantEqual(fmt.Sprint(r.options, " ", steps), r.quietly(r.script(steps)), want)
}

// during runs steps, and calls meanwhile when they reach "pause".
func (r runner) during(steps, want string, meanwhile func()) {
	r.T.Helper()
	jvm := r.StartMerged(r.script(steps))
	r.Await("the pause", func() bool { return os.Remove(r.Path("paused")) == nil })
	meanwhile()
	if got := jvm.Finish(); got.Code != 0 || strings.Join(strings.Fields(got.Stdout), " ") != want {
		r.T.Errorf("%s\ngave %+v, want %q", steps, got, want)
	}
}

// save writes a file, and returns when a JVM that starts can tell that it is older.
func (r runner) save(path string, content []byte) {
	r.T.Helper()
	jartest.Save(r.T, r.Path(path), content)
	const startTimeTick = 10 * time.Millisecond
	settled := cache.Inspect(r.Path(path)).Stamp.SettlesAt().Add(2 * startTimeTick)
	r.Await("the stamp to settle", func() bool { return time.Now().After(settled) })
}

func (r runner) saveJar(path, text string, more ...jartest.Entry) {
	r.T.Helper()
	r.save(path, jartest.Build(r.T, append(more, jartest.File("text", text))...))
}

// stored returns what the mount shows of an entry, under every name that serves it.
func (r runner) stored(entry string) []string {
	r.T.Helper()
	paths, err := filepath.Glob(r.Path("mnt", "classpaths", "*", "classes", entry))
	r.Must(err)
	return paths
}

func (r runner) awaitStored(entry string) {
	r.T.Helper()
	r.Await(entry, func() bool { return len(r.stored(entry)) > 0 })
}

// storers returns the processes that the runner's JVMs have started for their batches.
func (r runner) storers() []procs.Process {
	return slices.DeleteFunc(procs.All(), func(p procs.Process) bool {
		return !slices.Contains(p.Args, "store") || len(p.Named(r.Dir)) == 0
	})
}

func (r runner) awaitCommit() {
	r.T.Helper()
	r.Await("the last batch", func() bool { return len(r.storers()) == 0 })
}
