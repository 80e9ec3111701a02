// Package helper tests the library for custom class loaders with the real
// binary, a real mount and real JVMs.
package helper

import (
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
	"classfs/integration/rig"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// A lab is a world with the library, testdata/Script.java, and classfs on its PATH.
type lab struct {
	*rig.World
	jdk     int
	options []string
}

// script is compiled by the first test that needs it.
var script struct {
	sync.Mutex
	jar []byte
}

func newLab(t testing.TB) lab {
	t.Helper()
	w := rig.New(t)
	l := lab{World: w.With("PATH=" + filepath.Dir(w.Binary) + ":" + os.Getenv("PATH")), jdk: 17}
	t.Cleanup(l.awaitCommit)
	l.Run("helper", "jar", "helper.jar")
	script.Lock()
	defer script.Unlock()
	if script.jar == nil {
		script.jar = jartest.Build(t, l.compile("Script", "helper.jar")...)
	}
	jartest.Save(t, l.Path("script.jar"), script.jar)
	return l
}

// mountedLab returns a lab whose cache is mounted at mnt, for a parallel test.
func mountedLab(t *testing.T) lab {
	t.Helper()
	t.Parallel()
	l := newLab(t)
	l.Mount()
	return l
}

// compile puts the classes of a file in testdata into the folder classes, and returns them.
func (l lab) compile(name, classPath string) (classes []jartest.Entry) {
	l.T.Helper()
	l.quietly(l.Command(filepath.Join(testenv.JDK(l.T, 17), "bin", "javac"), "-J-XX:TieredStopAtLevel=1", "--release", "11",
		"-cp", classPath, "-d", "classes", filepath.Join(testenv.Root(l.T), "integration", "helper", "testdata", name+".java")))
	files, err := filepath.Glob(l.Path("classes", name+"*.class"))
	l.check(err)
	for _, file := range files {
		body, err := os.ReadFile(file)
		l.check(err)
		classes = append(classes, jartest.File(filepath.Base(file), string(body)))
	}
	return classes
}

func (l lab) check(err error) {
	l.T.Helper()
	if err != nil {
		l.T.Fatal(err)
	}
}

// with returns the lab with more JVM options, or variables.
func (l lab) with(settings ...string) lab {
	for _, s := range settings {
		if strings.HasPrefix(s, "-") {
			l.options = append(slices.Clip(l.options), s)
		} else {
			l.World = l.With(s)
		}
	}
	return l
}

func (l lab) java(args ...string) *exec.Cmd {
	return l.Command(filepath.Join(testenv.JDK(l.T, l.jdk), "bin", "java"), slices.Concat(l.options, args)...)
}

// script returns the command for steps, which are separated by "; ".
func (l lab) script(steps string) *exec.Cmd {
	return l.with("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData").
		java(append([]string{"-cp", "helper.jar:script.jar", "Script"}, strings.Split(steps, "; ")...)...)
}

// quietly returns the words that cmd prints. It must succeed, with nothing on standard error.
func (l lab) quietly(cmd *exec.Cmd) string {
	l.T.Helper()
	r := l.Exec(cmd)
	if r.Code != 0 || r.Stderr != "" {
		l.T.Fatalf("%s: exit %d\n%s%s", cmd, r.Code, r.Stdout, r.Stderr)
	}
	return strings.Join(strings.Fields(r.Stdout), " ")
}

// expect runs steps in a new JVM, and checks all that it prints.
func (l lab) expect(steps, want string) {
	l.T.Helper()
	if got := l.quietly(l.script(steps)); got != want {
		l.T.Errorf("%v %s\nprinted %q, want %q", l.options, steps, got, want)
	}
}

// during runs steps, and calls meanwhile when they reach "pause".
func (l lab) during(steps, want string, meanwhile func(jvm *os.Process)) {
	l.T.Helper()
	cmd := l.script(steps)
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	in, err := cmd.StdinPipe()
	l.check(err)
	l.check(cmd.Start())
	l.Await("the pause", func() bool { return os.Remove(l.Path("paused")) == nil })
	meanwhile(cmd.Process)
	l.check(in.Close())
	l.check(cmd.Wait())
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		l.T.Errorf("%s\nprinted %q, want %q", steps, got, want)
	}
}

// save writes a file, and returns when a JVM that starts can tell that it is older.
func (l lab) save(path string, content []byte) {
	l.T.Helper()
	jartest.Save(l.T, l.Path(path), content)
	const startTimeTick = 10 * time.Millisecond
	settled := cache.Inspect(l.Path(path)).Stamp.SettlesAt().Add(2 * startTimeTick)
	l.Await("the stamp to settle", func() bool { return time.Now().After(settled) })
}

func (l lab) saveJar(path, text string, more ...jartest.Entry) {
	l.T.Helper()
	l.save(path, jartest.Build(l.T, append(more, jartest.File("text", text))...))
}

// stored returns what the mount shows of an entry, under every name that serves it.
func (l lab) stored(entry string) []string {
	l.T.Helper()
	paths, err := filepath.Glob(l.Path("mnt", "classpaths", "*", "classes", entry))
	l.check(err)
	return paths
}

func (l lab) awaitStored(entry string) {
	l.T.Helper()
	l.Await(entry, func() bool { return len(l.stored(entry)) > 0 })
}

// storers returns the processes that the lab's JVMs have started for their batches.
func (l lab) storers() []procs.Process {
	return slices.DeleteFunc(procs.All(), func(p procs.Process) bool {
		return !slices.Contains(p.Args, "store") || len(p.Named(l.Dir)) == 0
	})
}

func (l lab) awaitCommit() {
	l.T.Helper()
	l.Await("the last batch", func() bool { return len(l.storers()) == 0 })
}

func (l lab) expectClasspaths(want int64) {
	l.T.Helper()
	if got := l.Stats().Classpaths; got != want {
		l.T.Errorf("the cache has %d classpaths, want %d", got, want)
	}
}
