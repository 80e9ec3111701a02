package lifecycle

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"classfs/cache/procs"
	"classfs/integration/rig"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// An app is a jar of the application in testdata.
type app struct {
	file    string
	fat     bool   // a Spring Boot fat jar
	letter  string // ends its main class's name, which tells applications apart
	version int    // one digit
}

var (
	plainApp = app{file: "app.jar", letter: "A", version: 1}
	fatApp   = app{file: "fat.jar", letter: "F", version: 1, fat: true}
)

// otherApp returns the nth of several unrelated applications.
func otherApp(n int) app {
	letter := string(rune('a' + n))
	return app{file: letter + ".jar", letter: letter, version: 1}
}

func (a app) next() app {
	a.version++
	return a
}

func (a app) says() string { return "version-" + strconv.Itoa(a.version) }

// command returns the arguments of classfs that run a with args.
func (a app) command(before string, args ...string) []string {
	return slices.Concat(strings.Fields(before), []string{"-jar", a.file}, args)
}

var compiled struct {
	sync.Mutex
	entries []jartest.Entry
}

// classes returns one package of a. Versions differ by a patch, which spares a javac each.
func (w world) classes(a app, pkg string) (entries []jartest.Entry) {
	w.T.Helper()
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.entries == nil {
		compiled.entries = jartest.Compile(w.T, testenv.JDK(w.T, 17), "8",
			jartest.File("AppA.java", w.read("testdata/AppA.java")), jartest.File("Late.java", w.read("testdata/Late.java")))
	}
	patch := strings.NewReplacer("AppA", "App"+a.letter, "version-1", a.says())
	for _, e := range compiled.entries {
		if strings.HasPrefix(e.Name, pkg+"/") {
			entries = append(entries, jartest.File(patch.Replace(e.Name), patch.Replace(e.Body)))
		}
	}
	return entries
}

// deploy puts a in its place by rename.
func (w world) deploy(a app) app {
	w.T.Helper()
	main, own, lib := "app.App"+a.letter, w.classes(a, "app"), w.classes(a, "lib")
	entries := slices.Concat([]jartest.Entry{jartest.Manifest("Main-Class: "+main, "Premain-Class: "+main)}, own, lib)
	if a.fat {
		entries = slices.Concat(
			[]jartest.Entry{jartest.Manifest("Main-Class: org.springframework.boot.loader.launch.JarLauncher", "Start-Class: "+main)},
			jartest.Read(w.T, testenv.Artifact(w.T, "boot3.jar"), "org/"),
			jartest.Under("BOOT-INF/classes/", append([]jartest.Entry{{}}, own...)...),
			[]jartest.Entry{jartest.Nested(w.T, "BOOT-INF/lib/late.jar", lib...)})
	}
	w.write(a.file, string(jartest.Build(w.T, entries...)))
	return a
}

// warm deploys a and builds its archive.
func (w world) warm(a app) app {
	w.T.Helper()
	w.Run(w.deploy(a).command("train --")...)
	return a
}

// ballast writes a jar of about size bytes that has nothing in common with any
// other of this test, and returns its path.
func (w world) ballast(name string, size int) string {
	w.T.Helper()
	var seed [32]byte
	copy(seed[:], name+strconv.Itoa(size))
	body := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(body) // it cannot fail
	return w.write(name, string(jartest.Build(w.T, jartest.Entry{Name: "data", Body: string(body), Stored: true})))
}

const noArchive = "none"

// launch runs a, which must go well and quietly, and returns the archive that its JVM mapped.
func (w world) launch(a app, args ...string) string {
	w.T.Helper()
	return w.archiveIn(a, w.Try(a.command("java", args...)...))
}

func (w world) archiveIn(a app, r rig.Result) string {
	w.T.Helper()
	archive, ok := strings.CutPrefix(r.Stdout, a.says()+" ")
	if !ok || strings.Count(archive, "\n") != 1 || r.Stderr != "" || r.Code != 0 {
		w.T.Errorf("%s: got %+v, want one line that starts with %s", a.file, r, a.says())
	}
	return strings.TrimSpace(archive)
}

// wantHit launches a, which must start from an archive, and returns that.
func (w world) wantHit(a app, args ...string) string {
	w.T.Helper()
	archive := w.launch(a, args...)
	if archive == noArchive {
		w.T.Errorf("%s started without an archive:\n%s", a.file, w.Run(a.command("explain")...))
	}
	return archive
}

func (w world) wantNoHit(a app) {
	w.T.Helper()
	if archive := w.launch(a); archive != noArchive {
		w.T.Errorf("%s started from %s, want no archive", a.file, archive)
	}
}

// wantRecovery checks that launches alone, with the builds they ask for, bring a back to hits.
func (w world) wantRecovery(a app) {
	w.T.Helper()
	for range 2 { // one to have the cache mended, one to record
		if w.launch(a) != noArchive {
			return
		}
		w.Run("wait")
	}
	w.wantHit(a)
}

// runs returns how often applications have been run with the argument "mark".
func (w world) runs() int {
	if !exists(w.Path("runs")) {
		return 0
	}
	return len(w.read(w.Path("runs")))
}

// A child is a process that runs beside the test, and ends with it at the latest.
type child struct {
	procs.Process
	w      world
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func (w world) start(args ...string) *child {
	w.T.Helper()
	return w.startCommand(w.Command(w.Binary, args...))
}

func (w world) startCommand(cmd *exec.Cmd) *child {
	w.T.Helper()
	stdin, err := cmd.StdinPipe()
	w.must(err)
	stdout, err := cmd.StdoutPipe()
	w.must(err)
	c := &child{w: w, cmd: cmd, stdin: stdin, stdout: bufio.NewReader(stdout)}
	cmd.Stderr = &c.stderr
	w.must(cmd.Start())
	c.PID = cmd.Process.Pid
	w.T.Cleanup(c.kill)
	return c
}

// line returns the next line of output.
func (c *child) line() string {
	c.w.T.Helper()
	line, err := c.stdout.ReadString('\n')
	if err != nil {
		c.w.T.Fatalf("%s ended early: %+v", c.cmd, c.finish())
	}
	if rig.Steady(line) == "" {
		return c.line()
	}
	return strings.TrimSpace(line)
}

// finish closes the standard input, and returns what is left once all pipes have closed.
func (c *child) finish() rig.Result {
	_ = c.stdin.Close()             // it may be closed
	rest, _ := io.ReadAll(c.stdout) // what is lost shows in the result
	_ = c.cmd.Wait()                // as does the exit code
	return rig.Result{Stdout: rig.Steady(string(rest)), Stderr: c.stderr.String(), Code: c.cmd.ProcessState.ExitCode()}
}

func (c *child) kill() {
	_ = c.cmd.Process.Signal(syscall.SIGKILL) // it may have ended
	c.finish()
}

// children includes zombies.
func children(p procs.Process) (all []procs.Process) {
	tasks, _ := filepath.Glob(p.Path("task/*"))
	for _, task := range tasks {
		for field := range strings.FieldsSeq(string(p.Read("task/" + filepath.Base(task) + "/children"))) {
			pid, _ := strconv.Atoi(field)
			all = append(all, procs.Process{PID: pid})
		}
	}
	return all
}

// freezeDump stops the JVM with which a builder makes an archive, and returns it.
func (w world) freezeDump(builder procs.Process) (jvm procs.Process) {
	w.T.Helper()
	w.Await("the builder's JVM", func() bool {
		for _, jvm = range children(builder) {
			if bytes.Contains(jvm.Read("maps"), []byte("/libjvm.so")) {
				return syscall.Kill(jvm.PID, syscall.SIGSTOP) == nil
			}
		}
		return false
	})
	return jvm
}
