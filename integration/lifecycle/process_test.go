package lifecycle

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/integration/rig"
)

// inheritance is what the kernel shows of a JVM that its parent could have set.
type inheritance struct {
	Program, Dir, Limits string
	Environment, Status  []string
	Descriptors          []string // but for those that the JVM opens itself
	Children             int
}

func (w world) inheritanceOf(java ...string) inheritance {
	w.T.Helper()
	extra, err := os.Open(os.DevNull)
	w.must(err)
	defer extra.Close()
	const setUp = `umask 027; ulimit -S -n 300; exec env --ignore-signal=HUP,USR1,ALRM,TSTP,TTOU,PROF,URG --block-signal=WINCH,VTALRM,URG,40 "$@"`
	cmd := w.with("ODD=a b\n\xff", "EMPTY=").Command("sh", slices.Concat([]string{"-c", setUp, "sh"}, java, plainApp.command("", "pause"))...)
	cmd.ExtraFiles = []*os.File{nil, nil, nil, nil, extra}
	jvm := w.startCommand(cmd)
	defer jvm.finish()
	jvm.line()

	link := func(name string) string {
		target, _ := os.Readlink(jvm.Path(name)) // the JVM may have closed it
		return target
	}
	got := inheritance{
		Program: link("exe"), Dir: link("cwd"), Limits: string(jvm.Read("limits")),
		Environment: strings.Split(string(jvm.Read("environ")), "\x00"),
		Status:      regexp.MustCompile(`(?m)^(Umask|PPid|NSpgid|NSsid|SigIgn|SigBlk|Cpus_allowed):.*`).FindAllString(string(jvm.Read("status")), -1),
		Children:    len(children(jvm.Process)),
	}
	for fd := range 64 {
		target := link(fmt.Sprint("fd/", fd))
		kind, _, _ := strings.Cut(target, ":[")
		if !regexp.MustCompile(`^$|^socket:|/lib/modules$|\.jar$|\.list$|/spool/.*\.log$|^/(sys|proc)/`).MatchString(target) {
			got.Descriptors = append(got.Descriptors, fmt.Sprint(fd, " ", kind))
		}
	}
	return got
}

// The tests with a builder in the background do not run in parallel, or it would starve.

func TestLauncherBecomesTheProcessThatJavaWouldBe(t *testing.T) {
	w := newWorld(t).withBuilder()
	w.deploy(plainApp)
	want := w.inheritanceOf(w.java())
	for _, state := range []string{"cold", "warm"} {
		if diff := cmp.Diff(want, w.inheritanceOf(w.Binary, "java")); diff != "" {
			t.Errorf("%s (-java +classfs):\n%s", state, diff)
		}
		w.Run("wait")
	}
	if s := w.Stats(); s.Misses != 1 || s.Hits != 1 {
		t.Errorf("got %+v, want a miss and a hit", s)
	}
}

func TestInputSignalsAndExitCodesPassThrough(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	check := func(state string) {
		for signal, want := range map[syscall.Signal]rig.Result{
			syscall.SIGTERM: {Stdout: "bye\n", Code: 143},
			syscall.SIGKILL: {Code: -1},
		} {
			jvm := w.start(a.command("java", "hook", "say=up", "sleep")...)
			jvm.line()
			jvm.line()
			w.must(jvm.cmd.Process.Signal(signal))
			if got := jvm.finish(); got != want {
				t.Errorf("%s, %v: got %+v, want %+v", state, signal, got, want)
			}
		}
		const input = "\x00\xff\r\nno newline"
		jvm := w.start(a.command("java", "echo", "exit=42")...)
		_, err := io.WriteString(jvm.stdin, input)
		w.must(err)
		jvm.line()
		if got, want := jvm.finish(), (rig.Result{Stdout: input, Code: 42}); got != want {
			t.Errorf("%s: got %+v, want %+v", state, got, want)
		}
	}
	check("cold")
	w.Run("wait")
	w.wantHit(a)
	check("warm")
}

func TestFirstRunThatIsKilledStillLeadsToAnArchive(t *testing.T) {
	w := parallelWorld(t)
	jvm := w.start(w.deploy(plainApp).command("java", "sleep")...)
	jvm.line()
	jvm.kill()
	w.Run("wait")
	w.wantHit(plainApp)
}

func TestAsPID1ItLeavesTheBuildForLater(t *testing.T) {
	needRoot(t)
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	container := w.withBuilder().through("exec unshare --pid --kill-child --mount-proc")
	outer := container.start(a.command("java", "pause", "exit=7")...)
	outer.line()
	jvm := children(outer.Process)[0]
	w.wantText(string(jvm.Read("status")), `^NSpid:.*\t1$`)
	if orphans := children(jvm); len(orphans) > 0 {
		t.Errorf("the JVM has the children %v, which it would never reap", orphans)
	}
	if r := outer.finish(); r != (rig.Result{Code: 7}) {
		t.Errorf("got %+v, want a quiet exit with 7", r)
	}
	container.Run("wait")
	container.wantHit(a)
}

func TestWithoutHomeItRunsPlainJava(t *testing.T) {
	w := parallelWorld(t).withBuilder().without("HOME", "CLASSFS_CACHE")
	a := w.deploy(plainApp)
	w.unchanged(w.Dir, func() { w.wantNoHit(a) })
	w.wantText(w.Run(a.command("explain")...), "^fallback: .*HOME")
}

func TestReadOnlyCache(t *testing.T) {
	needRoot(t)
	w := parallelWorld(t)
	dir := filepath.Dir(w.Cache)
	w.must(os.Mkdir(dir, 0o700))
	readOnly := w.withBuilder().through(`exec unshare --mount sh -c 'mount --bind -o ro cache cache && exec "$@"' sh`)
	plain, fat := w.deploy(plainApp), w.deploy(fatApp)
	wantFallback := func(apps ...app) {
		t.Helper()
		for _, a := range apps {
			readOnly.wantNoHit(a)
			readOnly.wantExplained(a, "fallback", "", "a place that you can write")
		}
		readOnly.Run("wait")
	}
	wantFallback(plain, fat) // missing
	w.Run("limit", "--soft", "1GiB")
	wantFallback(plain, fat) // empty

	w.warm(fat)
	readOnly.wantHit(fat, "work")
	readOnly.Run(fat.command("explain --check")...)
	readOnly.Run("verify")
	readOnly.wantFailure(readOnly.Try("add", w.Cache, plain.file), w.Cache, "read-only")
	wantFallback(plain)
	w.must(os.RemoveAll(w.sidecar()))
	wantFallback(fat)
}

func TestRunningJVMStaysOnItsVersion(t *testing.T) {
	eachWay(t, func(t *testing.T, w world, root string) {
		old := w.start(w.warm(fatApp).command("java", "pause", "late")...)
		w.wantText(old.line(), "^version-1 "+regexp.QuoteMeta(root))
		next := w.deploy(fatApp.next())
		w.wantText(w.Run(next.command("java", "late")...), `\Aversion-2 .*\nversion-2\n\z`)

		w.Run("add", w.Cache, next.file)
		w.Run("limit", "--soft", "64KiB")
		w.Run("gc")
		if got, want := old.finish(), (rig.Result{Stdout: "version-1\n"}); got != want {
			t.Errorf("the first JVM went on with %+v, want %+v", got, want)
		}
		w.Run("gc")
		w.wantArchives(0)
	})
}

func TestJVMKeepsAPlainJarThatIsReplaced(t *testing.T) {
	w := parallelWorld(t)
	old := w.start(w.warm(plainApp).command("java", "pause", "late")...)
	old.line()
	w.launch(w.deploy(plainApp.next()))
	if got, want := old.finish(), (rig.Result{Stdout: "version-1\n"}); got != want {
		t.Errorf("the first JVM went on with %+v, want %+v", got, want)
	}
}

func TestSwitchesInTheEnvironment(t *testing.T) {
	w := parallelWorld(t)
	a, mount := w.warm(fatApp), w.Mount()
	commandLine := func(w world) string {
		jvm := w.start(a.command("java", "pause")...)
		defer jvm.finish()
		jvm.line()
		return strings.ReplaceAll(string(jvm.Read("cmdline")), "\x00", " ")
	}
	w.wantText(commandLine(w), regexp.QuoteMeta(mount)+`/aot/.* -Dclassfs.index=.* -jar fat.jar pause`)
	w.wantText(commandLine(w.with("CLASSFS_MOUNT=off")), regexp.QuoteMeta(w.sidecar())+`/aot/.* -Dclassfs.index=.* -jar fat.jar pause`)
	if got := commandLine(w.with("CLASSFS_FLATTEN=off")); strings.Contains(got, "-Xbootclasspath") {
		t.Errorf("CLASSFS_FLATTEN=off gives %s", got)
	}
	for _, p := range w.Helpers() {
		if slices.Contains(p.Args, "build") {
			t.Error("a builder runs despite CLASSFS_BUILD=off")
		}
	}
	w.wantArchives(1)

	w.with("CLASSFS_LOG=launches.log").launch(a)
	w.wantText(w.read(w.Path("launches.log")), `\A.*msg=launch .*outcome=hit .*\n\z`)
	w.with("CLASSFS_LOG=no/such/folder").launch(a)
}
