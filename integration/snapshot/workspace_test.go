// Package snapshot tests `classfs snapshot` and `classfs restore` with real CRIU.
package snapshot

import (
	"fmt"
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
	"classfs/cache/procs"
	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// TestMain runs the tests where other packages' mounts are out of sight. A JVM's
// mount namespace would keep a copy of them, and their servers from ending.
func TestMain(m *testing.M) {
	execUnderFilterIfAsked()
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
			_ = syscall.Unmount(mount.Dir, syscall.MNT_DETACH) // This is our copy, which may be gone.
		}
	}
	m.Run()
}

// A workspace has CRIU, a JDK and the application testdata/Probe.java.
type workspace struct{ *harness.Workspace }

func newWorkspace(t *testing.T, jdk int) workspace {
	t.Helper()
	w := workspace{harness.Parallel(t).WithJDK(jdk).With("PATH=" + filepath.Dir(testenv.CRIU(t)) + ":/usr/bin:/bin")}
	probe.once.Do(func() { probe.entries = w.buildProbe() })
	w.WriteJar("probe.jar", probe.entries...)
	return w
}

func onEachJDK(t *testing.T, test func(*testing.T, workspace)) {
	t.Parallel()
	for i, jdk := range []int{25, 17, 21} {
		t.Run(fmt.Sprint("JDK ", jdk), func(t *testing.T) {
			if i > 0 {
				harness.In(t, harness.Matrix)
			}
			test(t, newWorkspace(t, jdk))
		})
	}
}

var probe struct {
	once    sync.Once
	entries []jartest.Entry
}

// buildProbe packs it with the org.crac of Maven Central, which the sample holds.
func (w workspace) buildProbe() []jartest.Entry {
	w.T.Helper()
	crac := w.Write("crac.jar", jartest.Read(w.T, testenv.Artifact(w.T, "sample-crac.jar"), "BOOT-INF/lib/crac-")[0].Body)
	return slices.Concat([]jartest.Entry{jartest.Manifest("Main-Class: Probe")}, jartest.Read(w.T, crac, "org/"), w.compile(17, crac, "Probe", "Churn", "Tls"))
}

// compile returns the classes of sources in testdata.
func (w workspace) compile(jdk int, classPath string, names ...string) (entries []jartest.Entry) {
	w.T.Helper()
	classes := w.T.TempDir()
	args := []string{"-J-XX:TieredStopAtLevel=1", "-cp", classPath, "-d", classes}
	for _, name := range names {
		args = append(args, filepath.Join(testenv.Root(w.T), "integration/snapshot/testdata", name+".java"))
	}
	w.Tool(testenv.JDK(w.T, jdk)+"/bin/javac", args...)
	return harness.Sources(w.T, os.DirFS(classes), "*.class")
}

func (w workspace) with(env ...string) workspace { return workspace{w.With(env...)} }

// wrapped starts classfs through a command, such as nice.
func (w workspace) wrapped(command string) workspace {
	return workspace{w.WithWrapper("exec " + command)}
}

// asNobody gives the workspace to that user, who then runs classfs with no capability.
func (w workspace) asNobody() workspace {
	w = workspace{w.WithOwnBinary()}
	w.Tool("chown", "-R", "nobody:", w.Dir)
	return w.wrapped("setpriv --reuid=65534 --regid=65534 --clear-groups")
}

// withCRIU puts a script in the place of CRIU.
func (w workspace) withCRIU(script string) workspace {
	w.WriteExecutable("bin/criu", "#!/bin/sh\n"+script)
	return w.with("PATH=" + w.Path("bin") + ":/usr/bin:/bin")
}

// probing returns a command of classfs that ends in the probe with these orders. Those that begin with a dash are the JVM's.
func probing(command string, orders ...string) []string {
	options := 0
	for options < len(orders) && strings.HasPrefix(orders[options], "-") {
		options++
	}
	return slices.Concat(strings.Fields(command), []string{"--"}, orders[:options], []string{"-jar", "probe.jar"}, orders[options:])
}

const whenReady = "snapshot --ready log:^ready"

func (w workspace) snapshot(orders ...string) string {
	w.T.Helper()
	return w.Run(probing(whenReady, orders...)...)
}

// feed runs classfs with the words of input as the lines of its standard input.
func (w workspace) feed(input string, args ...string) harness.Result {
	w.T.Helper()
	cmd := w.Command(w.Binary, args...)
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(input, " ", "\n"))
	return w.Exec(cmd)
}

// restore runs the probe to the end of its input, from a snapshot or not.
func (w workspace) restore(input string, orders ...string) harness.Result {
	w.T.Helper()
	return w.feed(input, probing("restore", orders...)...)
}

// under returns the probe's command as the last arguments of another, such as nice.
func (w workspace) under(wrapper []string, command string, orders ...string) *exec.Cmd {
	return w.Command(wrapper[0], slices.Concat(wrapper[1:], []string{w.Binary}, probing(command, orders...))...)
}

// restored is restore for one that must come from a snapshot, and returns its output.
func (w workspace) restored(input string, orders ...string) string {
	w.T.Helper()
	return w.wantRestored(w.restore(input, orders...))
}

func (w workspace) wantRestored(r harness.Result) string {
	w.T.Helper()
	if r.Code != 0 || r.Stderr != "" || strings.Contains(r.Stdout, "ready") {
		w.T.Fatalf("no clean restore: %+v", r)
	}
	return r.Stdout
}

// fellBack checks that the application started afresh, once, and that one line says why.
func (w workspace) fellBack(r harness.Result, why string) {
	w.T.Helper()
	if r.Code != 0 || strings.Count(r.Stdout, "ready") != 1 || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, why) {
		w.T.Errorf("want a fresh start because of %q, got %+v", why, r)
	}
}

func (w workspace) expect(got, want string) {
	w.T.Helper()
	w.WantEqual("output", got, want)
}

// images returns the folders of snapshots, whole or not.
func (w workspace) images() []string {
	found, _ := filepath.Glob(w.Sidecar() + "/snapshots/*/image")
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

// A session is a classfs that runs beside the test, with both of its outputs in one.
type session struct {
	*harness.Process
	w workspace
}

func (w workspace) start(args ...string) session {
	w.T.Helper()
	return session{w.StartMerged(w.Command(w.Binary, args...)), w}
}

// answers checks that the probe runs, and that it was restored.
func (s session) answers() session {
	s.w.T.Helper()
	s.Send("say:here\n")
	if said := s.AwaitLine("here"); strings.Contains(said, "ready") {
		s.w.T.Fatalf("it started afresh:\n%s", said)
	}
	return s
}

// jvm returns the restored process. It is the last child of the sandbox's init process, as CRIU may not have ended.
func (s session) jvm() procs.Process {
	children := harness.Children(harness.Children(s.Process.Process)[0])
	return children[len(children)-1]
}

// end sends a signal, and returns the exit code and the rest of the output.
func (s session) end(signal syscall.Signal) harness.Result {
	s.w.T.Helper()
	s.Signal(signal)
	s.w.Await("the end of classfs", func() bool { return !harness.Alive(s.Process.Process) }) // The end of its input would end it too.
	return s.Finish()
}
