// Package snapshot tests `classfs snapshot` and `classfs restore` with real CRIU.
package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"classfs/cache/mounts"
	"classfs/integration/rig"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// TestMain runs the tests where other packages' mounts are out of sight. A JVM's
// mount namespace would keep a copy of them, and their servers from ending.
func TestMain(m *testing.M) {
	const marker = "CLASSFS_TEST_UNSHARED"
	if os.Getenv(marker) == "" && os.Geteuid() == 0 {
		cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), marker+"=1"), os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		if err := cmd.Run(); cmd.ProcessState == nil {
			log.Fatal(err)
		}
		os.Exit(cmd.ProcessState.ExitCode())
	}
	if os.Getenv(marker) != "" {
		all, _ := mounts.All()
		for _, mount := range all {
			_ = syscall.Unmount(mount.Dir, syscall.MNT_DETACH) // our copy, which may be gone
		}
	}
	m.Run()
}

// A world has CRIU, a JDK and the application testdata/Probe.java.
type world struct{ *rig.World }

func newWorld(t *testing.T, jdk int) world {
	t.Helper()
	t.Parallel()
	path := "PATH=" + filepath.Dir(testenv.CRIU(t)) + ":/usr/bin:/bin"
	w := world{rig.New(t).With(path, "CLASSFS_VM="+testenv.JDK(t, jdk), "CLASSFS_BUILD=off")}
	probe.once.Do(func() { probe.jar = buildProbe(t) })
	jartest.Save(t, w.Path("probe.jar"), probe.jar)
	return w
}

func onEachJDK(t *testing.T, test func(*testing.T, world)) {
	t.Parallel()
	for _, jdk := range []int{17, 21, 25} {
		t.Run(fmt.Sprint("JDK ", jdk), func(t *testing.T) { test(t, newWorld(t, jdk)) })
	}
}

var probe struct {
	once sync.Once
	jar  []byte
}

// buildProbe packs it with the org.crac of Maven Central, which the sample holds.
func buildProbe(t *testing.T) []byte {
	t.Helper()
	libraries := jartest.Read(t, testenv.Artifact(t, "sample-crac.jar"), "BOOT-INF/lib/crac-")
	crac, classes := jartest.Save(t, filepath.Join(t.TempDir(), "crac.jar"), []byte(libraries[0].Body)), t.TempDir()
	javac := exec.Command(filepath.Join(testenv.JDK(t, 17), "bin", "javac"), "-cp", crac, "-d", classes, "testdata/Probe.java")
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, out)
	}
	entries := append([]jartest.Entry{jartest.Manifest("Main-Class: Probe")}, jartest.Read(t, crac, "org/")...)
	names, _ := fs.Glob(os.DirFS(classes), "*.class")
	for _, name := range names {
		entries = append(entries, jartest.File(name, read(t, filepath.Join(classes, name))))
	}
	return jartest.Build(t, entries...)
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w world) with(env ...string) world { return world{w.With(env...)} }

func (w world) write(name, content string) { jartest.Save(w.T, w.Path(name), []byte(content)) }

// withCRIU puts a script in the place of CRIU.
func (w world) withCRIU(script string) world {
	w.write("bin/criu", "#!/bin/sh\n"+script)
	must(w.T, os.Chmod(w.Path("bin/criu"), 0o755))
	return w.with("PATH=" + w.Path("bin") + ":/usr/bin:/bin")
}

// probing returns a command of classfs that ends in the probe with these orders.
func probing(command string, orders ...string) []string {
	return slices.Concat(strings.Fields(command), []string{"--", "-jar", "probe.jar"}, orders)
}

const whenReady = "snapshot --ready log:^ready"

func (w world) snapshot(orders ...string) string {
	w.T.Helper()
	return w.Run(probing(whenReady, orders...)...)
}

// restore runs the probe to the end of its input, from a snapshot or not.
func (w world) restore(input string, orders ...string) rig.Result {
	w.T.Helper()
	cmd := w.Command(w.Binary, probing("restore", orders...)...)
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(input, " ", "\n"))
	return w.Exec(cmd)
}

// under returns the probe's command as the last arguments of another, such as nice.
func (w world) under(wrapper []string, command string, orders ...string) *exec.Cmd {
	return w.Command(wrapper[0], slices.Concat(wrapper[1:], []string{w.Binary}, probing(command, orders...))...)
}

// restored is restore for one that must come from a snapshot, and returns its output.
func (w world) restored(input string, orders ...string) string {
	w.T.Helper()
	r := w.restore(input, orders...)
	if r.Code != 0 || r.Stderr != "" || strings.Contains(r.Stdout, "ready") {
		w.T.Fatalf("no clean restore: %+v", r)
	}
	return r.Stdout
}

// fellBack checks that the application started afresh, once, and that one line says why.
func (w world) fellBack(r rig.Result, why string) {
	w.T.Helper()
	if r.Code != 0 || strings.Count(r.Stdout, "ready") != 1 || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, why) {
		w.T.Errorf("want a fresh start because of %q, got %+v", why, r)
	}
}

func (w world) expect(got, want string) {
	w.T.Helper()
	if got != want {
		w.T.Errorf("got %q, want %q", got, want)
	}
}

// images returns the folders of snapshots, whole or not.
func (w world) images() []string {
	found, _ := filepath.Glob(w.Cache + ".d/snapshots/*/image")
	return found
}

// fieldsOf parses lines of NAME=VALUE.
func fieldsOf(output string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[name] = value
	}
	return fields
}

// A session is a classfs that runs beside the test.
type session struct {
	t      testing.TB
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner // both streams
	seen   bytes.Buffer
}

func (w world) start(args ...string) *session {
	w.T.Helper()
	s := &session{t: w.T, cmd: w.Command(w.Binary, args...)}
	output, outputErr := s.cmd.StdoutPipe()
	input, inputErr := s.cmd.StdinPipe()
	s.cmd.Stderr, s.input, s.output = s.cmd.Stdout, input, bufio.NewScanner(output)
	must(w.T, errors.Join(outputErr, inputErr, s.cmd.Start()))
	w.T.Cleanup(func() { _, _ = s.cmd.Process.Kill(), s.cmd.Wait() }) // it has mostly ended
	return s
}

// await reads up to a line that holds text, and returns that line.
func (s *session) await(text string) string {
	s.t.Helper()
	for s.output.Scan() {
		if fmt.Fprintln(&s.seen, s.output.Text()); strings.Contains(s.output.Text(), text) {
			return s.output.Text()
		}
	}
	s.t.Fatalf("it ended without saying %q:\n%s", text, &s.seen)
	return ""
}

// answers checks that the probe runs, and that it was restored.
func (s *session) answers() {
	s.t.Helper()
	fmt.Fprintln(s.input, "say:here")
	if s.await("here"); strings.Contains(s.seen.String(), "ready") {
		s.t.Fatalf("it started afresh:\n%s", &s.seen)
	}
}

// end sends a signal, and returns the exit code once nothing holds the output open.
func (s *session) end(signal syscall.Signal) int {
	s.t.Helper()
	must(s.t, s.cmd.Process.Signal(signal))
	for s.output.Scan() {
		fmt.Fprintln(&s.seen, s.output.Text())
	}
	_ = s.cmd.Wait() // the state says how it ended
	return s.cmd.ProcessState.ExitCode()
}
