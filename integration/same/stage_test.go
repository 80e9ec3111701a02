package same

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/cache"
	"classfs/integration/rig"
	"classfs/integration/testenv"
)

// An outcome is the start of "OUTCOME.REASON", as the launcher logs them.
type outcome string

const (
	hit        outcome = "hit"
	miss       outcome = "miss"
	redeployed outcome = "miss.redeployed"
	fallback   outcome = "fallback"
	anyOutcome outcome = ""
)

// Witnesses are classes that can come from no archive but one of ours.
const (
	mainClass    = "app.Main"
	libraryClass = "lib.Library"
	jdkClass     = "java.util.zip.Adler32" // where the application's cannot be archived
)

// A stage is where a scenario plays. Its methods that return a stage leave the receiver as it is.
type stage struct {
	*rig.World
	setting
	home    string // of the JDK
	root    string // below which the JVM must find its archive
	logs    string // a folder
	witness string
	exit    int                        // the code that plain java must end with
	execute func(*exec.Cmd) rig.Result // runs a JVM to its end
}

func newStage(t *testing.T, on setting) stage {
	// Only wait builds, so that each launch has one right outcome.
	w := rig.New(t).With("CLASSFS_BUILD=off")
	s := stage{World: w, setting: on, root: cache.SidecarPath(w.Cache), logs: w.Dir, witness: mainClass, execute: w.Exec}
	if on.mounted {
		s.root = w.Mount()
	}
	return s.with("CLASSFS_LOG=" + w.Path("launcher.log")).using(testenv.JDK(t, on.feature))
}

func (s stage) with(env ...string) stage {
	s.World = s.With(env...)
	return s
}

func (s stage) using(home string) stage {
	s.home = home
	return s.with("CLASSFS_VM=" + home)
}

// in changes to a folder, which it makes.
func (s stage) in(dir string) stage {
	s.World = s.With()
	s.Dir = s.Path(dir)
	s.must(os.MkdirAll(s.Dir, 0o755))
	return s
}

func (s stage) provedBy(witness string) stage {
	s.witness = witness
	return s
}

func (s stage) exiting(code int) stage {
	s.exit = code
	return s
}

func (s stage) reading(stdin string) stage {
	s.execute = func(cmd *exec.Cmd) rig.Result {
		cmd.Stdin = strings.NewReader(stdin)
		return s.Exec(cmd)
	}
	return s
}

func (s stage) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// A run is what a JVM showed, and what it logged of its classes and its archive.
type run struct {
	rig.Result
	t    testing.TB
	args []string
	log  string
}

func (s stage) java() []string     { return []string{filepath.Join(s.home, "bin", "java")} }
func (s stage) launcher() []string { return []string{s.Binary, "java"} }

func (s stage) jvmLog() string { return filepath.Join(s.logs, "jvm.log") }

// logging makes a JVM say where it finds its archive and each class.
func (s stage) logging(args []string) []string {
	tags := "class+load,cds"
	switch {
	case s.feature == 8:
		return args
	case s.feature >= 25:
		tags += ",aot"
	}
	return slices.Concat([]string{"-Xlog:" + tags + ":file=" + s.jvmLog() + ":none:filecount=0"}, args)
}

// start runs command, which stands for java, with args.
func (s stage) start(command []string, args []string) run {
	s.T.Helper()
	s.must(os.RemoveAll(s.jvmLog()))
	result := s.execute(s.Command(command[0], slices.Concat(command[1:], s.logging(args))...))
	log, _ := os.ReadFile(s.jvmLog()) // a JVM that does not start has none
	return run{result, s.T, args, string(log)}
}

// plain asks the oracle.
func (s stage) plain(args []string) run {
	s.T.Helper()
	r := s.start(s.java(), args)
	if r.Code != s.exit || r.Stdout+r.Stderr == "" {
		s.T.Fatalf("plain java %q: exit %d, want %d and some output\n%s%s", args, r.Code, s.exit, r.Stdout, r.Stderr)
	}
	return r
}

var launchRecord = regexp.MustCompile(`outcome=(\w+) reason="?([\w-]*).*`)

// launch checks that the launcher does what the oracle did, and gets there the wanted way.
func (s stage) launch(oracle run, want outcome, args []string) run {
	s.T.Helper()
	r := s.start(s.launcher(), args)
	records := launchRecord.FindAllStringSubmatch(s.read(filepath.Join(s.logs, "launcher.log")), -1)
	last := records[len(records)-1]
	got := outcome(last[1] + "." + last[2])
	fail := func(format string, a ...any) {
		s.T.Helper()
		s.T.Errorf("java %q: %s\n%s", args, fmt.Sprintf(format, a...), last[0])
	}

	r.equals(oracle)
	if s.feature == 8 {
		want = fallback
	}
	if !strings.HasPrefix(string(got), string(want)) {
		fail("got %s, want %s", got, want)
	}
	if last[1] != string(hit) && got != redeployed {
		return r
	}
	switch {
	case oracle.shares(s.witness):
		fail("%s is no witness: plain java shares it too", s.witness)
	case !r.shares(s.witness):
		fail("%s did not come from an archive", s.witness)
	case s.feature > 11 && !strings.Contains(r.log, s.root+"/aot/"): // 11 does not log the path
		fail("the JVM names no archive below %s", s.root)
	}
	return r
}

// same launches once.
func (s stage) same(want outcome, args ...string) run {
	s.T.Helper()
	return s.launch(s.plain(args), want, args)
}

// warm launches a command that has no archive, builds one, and launches it again.
func (s stage) warm(args ...string) run {
	s.T.Helper()
	oracle := s.plain(args)
	s.launch(oracle, miss, args)
	s.Run("wait")
	return s.launch(oracle, hit, args)
}

// fitted is warm for a command that may or may not share an earlier one's archive.
func (s stage) fitted(args ...string) run {
	s.T.Helper()
	oracle := s.plain(args)
	if r := s.launch(oracle, anyOutcome, args); r.shares(s.witness) {
		return r
	}
	s.Run("wait")
	return s.launch(oracle, hit, args)
}

func (r run) equals(oracle run) {
	r.t.Helper()
	if diff := cmp.Diff(oracle.Result, r.Result); diff != "" {
		r.t.Errorf("java %q differs (-java +classfs):\n%s", oracle.args, diff)
	}
}

func (r run) shares(class string) bool {
	return strings.Contains(r.log, "\n"+class+" source: shared objects file")
}

// shows makes sure that the scenario did what it is meant to.
func (r run) shows(texts ...string) run {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Errorf("no %q in:\n%s%s", text, r.Stdout, r.Stderr)
		}
	}
	return r
}

var editedLoader = regexp.MustCompile(`(?m)^org\.springframework\.boot\.loader\.(launch\.)?Launched(URL)?ClassLoader source: _`)

// indexed checks whether Spring Boot's loader was given the index, or came from the jar as it is.
func (r run) indexed(want bool) run {
	r.t.Helper()
	if got := editedLoader.MatchString(r.log); got != want && r.log != "" { // Java 8 has no log
		r.t.Errorf("indexed: %t, want %t", got, want)
	}
	return r
}
