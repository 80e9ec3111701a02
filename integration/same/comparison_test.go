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

	"classfs/integration/harness"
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

// A witness is a class that can be in no archive but one of ours, so its origin proves a hit.
const (
	mainClass    = "app.Main"
	libraryClass = "lib.Library"
	jdkClass     = "java.util.zip.Adler32" // where the application's cannot be archived
)

// A comparison runs commands with plain java and with the launcher, and checks that they behave alike.
// Its methods that return a comparison leave the receiver as it is.
type comparison struct {
	*harness.Workspace
	setting
	root    string // below which the JVM must find its archive
	logs    string // a folder
	witness string
	options []string                       // for every JVM
	exit    int                            // the code that plain java must end with
	execute func(*exec.Cmd) harness.Result // runs a JVM to its end
}

func newComparison(t *testing.T, on setting) comparison {
	w := harness.New(t).WithJDK(on.feature)
	c := comparison{Workspace: w, setting: on, root: w.Sidecar(), logs: w.Dir, witness: mainClass, execute: w.Exec}
	if on.mounted {
		c.root = w.Mount()
	}
	return c.with("CLASSFS_LOG=" + w.Path("launcher.log"))
}

func (c comparison) with(env ...string) comparison {
	c.Workspace = c.With(env...)
	return c
}

func (c comparison) withJDKAt(home string) comparison {
	c.Workspace = c.WithJDKAt(home)
	return c
}

// in changes to a folder, which it makes.
func (c comparison) in(dir string) comparison {
	c.Workspace = c.With()
	c.Dir = c.Path(dir)
	c.Must(os.MkdirAll(c.Dir, 0o755))
	return c
}

func (c comparison) provedBy(witness string) comparison {
	c.witness = witness
	return c
}

// quick turns the optimising compiler off, which takes two fifths of a large start's CPU time.
// The launcher then leaves the compilers alone, so some large applications must do without this.
func (c comparison) quick() comparison {
	c.options = []string{"-XX:TieredStopAtLevel=1"}
	return c
}

func (c comparison) exiting(code int) comparison {
	c.exit = code
	return c
}

func (c comparison) reading(stdin string) comparison {
	c.execute = func(cmd *exec.Cmd) harness.Result {
		cmd.Stdin = strings.NewReader(stdin)
		return c.Exec(cmd)
	}
	return c
}

// A run is what a JVM showed, and what it logged of its classes and its archive.
type run struct {
	harness.Result
	t    testing.TB
	args []string
	log  string
}

func (c comparison) java() []string     { return []string{c.Java()} }
func (c comparison) launcher() []string { return []string{c.Binary, "java"} }

func (c comparison) jvmLog() string { return filepath.Join(c.logs, "jvm.log") }

// logging makes a JVM say where it finds its archive and each class.
func (c comparison) logging(args []string) []string {
	tags := "class+load,cds"
	switch {
	case c.feature == 8:
		return args
	case c.feature >= 25:
		tags += ",aot"
	}
	return slices.Concat([]string{"-Xlog:" + tags + ":file=" + c.jvmLog() + ":none:filecount=0"}, args)
}

// start runs command, which stands for java, with args.
func (c comparison) start(command []string, args []string) run {
	c.T.Helper()
	c.Must(os.RemoveAll(c.jvmLog()))
	result := c.execute(c.Command(command[0], slices.Concat(command[1:], c.options, c.logging(args))...))
	log, _ := os.ReadFile(c.jvmLog()) // a JVM that does not start has none
	return run{result, c.T, args, string(log)}
}

// plain runs plain java, whose result is the one to match.
func (c comparison) plain(args []string) run {
	c.T.Helper()
	r := c.start(c.java(), args)
	if r.Code != c.exit || r.Stdout+r.Stderr == "" {
		c.T.Fatalf("plain java %q: exit %d, want %d and some output\n%s%s", args, r.Code, c.exit, r.Stdout, r.Stderr)
	}
	return r
}

var launchRecord = regexp.MustCompile(`outcome=(\w+) reason="?([\w-]*).*`)

// launch checks that the launcher does what plain java did, and gets there the wanted way.
func (c comparison) launch(plain run, want outcome, args []string) run {
	c.T.Helper()
	r := c.start(c.launcher(), args)
	records := launchRecord.FindAllStringSubmatch(c.Read(filepath.Join(c.logs, "launcher.log")), -1)
	last := records[len(records)-1]
	got := outcome(last[1] + "." + last[2])
	fail := func(format string, a ...any) {
		c.T.Helper()
		c.T.Errorf("java %q: %s\n%s", args, fmt.Sprintf(format, a...), last[0])
	}

	r.equals(plain)
	if c.feature == 8 {
		want = fallback
	}
	if !strings.HasPrefix(string(got), string(want)) {
		fail("got %s, want %s", got, want)
	}
	if last[1] != string(hit) && got != redeployed {
		return r
	}
	switch {
	case plain.shares(c.witness):
		fail("%s is no witness: plain java shares it too", c.witness)
	case !r.shares(c.witness):
		fail("%s did not come from an archive", c.witness)
	case c.feature > 11 && !strings.Contains(r.log, c.root+"/aot/"): // 11 does not log the path
		fail("the JVM names no archive below %s", c.root)
	}
	return r
}

// same launches once.
func (c comparison) same(want outcome, args ...string) run {
	c.T.Helper()
	return c.launch(c.plain(args), want, args)
}

// warm launches a command that has no archive, builds one, and launches it again.
func (c comparison) warm(args ...string) run {
	c.T.Helper()
	plain := c.plain(args)
	c.launch(plain, miss, args)
	c.Run("wait")
	return c.launch(plain, hit, args)
}

// fitted is warm for a command that may or may not share an earlier one's archive.
func (c comparison) fitted(args ...string) run {
	c.T.Helper()
	plain := c.plain(args)
	if r := c.launch(plain, anyOutcome, args); r.shares(c.witness) {
		return r
	}
	c.Run("wait")
	return c.launch(plain, hit, args)
}

func (r run) equals(plain run) {
	r.t.Helper()
	if diff := cmp.Diff(plain.Result, r.Result); diff != "" {
		r.t.Errorf("java %q differs (-java +classfs):\n%s", plain.args, diff)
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
