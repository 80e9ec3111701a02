package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
)

// inheritance is what the kernel shows of a JVM that its parent could have set.
type inheritance struct {
	Program, Dir, Limits string
	Environment, Status  []string
	Descriptors          []string // but for those that the JVM opens itself
	Children             int
}

func inheritanceOf(w *harness.Workspace, java ...string) inheritance {
	w.T.Helper()
	extra, err := os.Open(os.DevNull)
	w.Must(err)
	defer extra.Close()
	const setUp = `umask 027; ulimit -S -n 300; exec env --ignore-signal=HUP,USR1,ALRM,TSTP,TTOU,PROF,URG --block-signal=WINCH,VTALRM,URG,40 "$@"`
	cmd := w.With("ODD=a b\n\xff", "EMPTY=").Command("sh", slices.Concat([]string{"-c", setUp, "sh"}, java, harness.PlainApp.Args("", "pause"))...)
	cmd.ExtraFiles = []*os.File{nil, nil, nil, nil, extra}
	jvm := w.StartCommand(cmd)
	defer jvm.Finish()
	jvm.Line()

	link := func(name string) string {
		target, _ := os.Readlink(jvm.Path(name)) // the JVM may have closed it
		return target
	}
	got := inheritance{
		Program: link("exe"), Dir: link("cwd"), Limits: string(jvm.Read("limits")),
		Environment: strings.Split(string(jvm.Read("environ")), "\x00"),
		Status:      regexp.MustCompile(`(?m)^(Umask|PPid|NSpgid|NSsid|SigIgn|SigBlk|Cpus_allowed):.*`).FindAllString(string(jvm.Read("status")), -1),
		Children:    len(harness.Children(jvm.Process)),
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

func TestLauncherBecomesTheProcessThatJavaWouldBe(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder()
	w.Deploy(harness.PlainApp)
	want := inheritanceOf(w, w.Java())
	for _, state := range []string{"cold", "warm"} {
		w.WantEqual(state, inheritanceOf(w, w.Binary, "java"), want)
		w.Run("wait")
	}
	if s := w.Stats(); s.Misses != 1 || s.Hits != 1 {
		t.Errorf("got %+v, want a miss and a hit", s)
	}
}

func TestInputSignalsAndExitCodesPassThrough(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	check := func(state string) {
		for signal, want := range map[syscall.Signal]harness.Result{
			syscall.SIGTERM: {Stdout: "bye\n", Code: 143},
			syscall.SIGKILL: {Code: -1},
		} {
			jvm := w.Start(a.Args("java", "hook", "say=up", "sleep")...)
			jvm.Line()
			jvm.Line()
			jvm.Signal(signal)
			w.WantEqual(fmt.Sprint(state, ", ", signal), jvm.Finish(), want)
		}
		const input = "\x00\xff\r\nno newline"
		jvm := w.Start(a.Args("java", "echo", "exit=42")...)
		jvm.Send(input)
		jvm.Line()
		w.WantEqual(state, jvm.Finish(), harness.Result{Stdout: input, Code: 42})
	}
	check("cold")
	w.Run("wait")
	w.WantHit(a)
	check("warm")
}

func TestFirstRunThatIsKilledStillLeadsToAnArchive(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	jvm := w.Start(w.Deploy(harness.PlainApp).Args("java", "sleep")...)
	jvm.Line()
	jvm.Kill()
	w.Run("wait")
	w.WantHit(harness.PlainApp)
}

func TestAsPID1ItLeavesTheBuildForLater(t *testing.T) {
	harness.NeedRoot(t)
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	container := w.WithBuilder().WithWrapper("exec unshare --pid --kill-child --mount-proc")
	outer := container.Start(a.Args("java", "pause", "exit=7")...)
	outer.Line()
	jvm := harness.Children(outer.Process)[0]
	w.WantMatch(string(jvm.Read("status")), `^NSpid:.*\t1$`)
	if orphans := harness.Children(jvm); len(orphans) > 0 {
		t.Errorf("the JVM has the children %v, which it would never reap", orphans)
	}
	w.WantEqual("its end", outer.Finish(), harness.Result{Code: 7})
	container.Run("wait")
	container.WantHit(a)
}

func TestWithoutHomeItRunsPlainJava(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).WithBuilder().Without("HOME", "CLASSFS_CACHE")
	a := w.Deploy(harness.PlainApp)
	w.WantUnchanged(w.Dir, func() { w.WantNoHit(a) })
	w.WantMatch(w.Run(a.Args("explain")...), "^fallback: .*HOME")
}

func TestReadOnlyCache(t *testing.T) {
	harness.NeedRoot(t)
	w := harness.Parallel(t).WithJDK(17)
	dir := filepath.Dir(w.Cache)
	w.Must(os.Mkdir(dir, 0o700))
	readOnly := w.WithBuilder().WithWrapper(`exec unshare --mount sh -c 'mount --bind -o ro cache cache && exec "$@"' sh`)
	plain, fat := w.Deploy(harness.PlainApp), w.Deploy(harness.FatApp)
	wantFallback := func(apps ...harness.App) {
		t.Helper()
		for _, a := range apps {
			readOnly.WantNoHit(a)
			readOnly.WantExplained(a, "fallback", "", "a place that you can write")
		}
		readOnly.Run("wait")
	}
	wantFallback(plain, fat) // missing
	w.Run("limit", "--soft", "1GiB")
	wantFallback(plain, fat) // empty

	w.Train(fat)
	readOnly.WantHit(fat, "work")
	readOnly.Run(fat.Args("explain --check")...)
	readOnly.Run("verify")
	readOnly.WantFailure(readOnly.Try("add", w.Cache, plain.File), w.Cache, "read-only")
	wantFallback(plain)
	w.Must(os.RemoveAll(w.Sidecar()))
	wantFallback(fat)
}

func TestRunningJVMStaysOnItsVersion(t *testing.T) {
	harness.MountedAndNot(t, func(_ *testing.T, w *harness.Workspace, root string) {
		old := w.Start(w.Train(harness.FatApp).Args("java", "pause", "late")...)
		w.WantMatch(old.Line(), "^version-1 "+regexp.QuoteMeta(root))
		next := w.Deploy(harness.FatApp.Next())
		w.WantMatch(w.Run(next.Args("java", "late")...), `\Aversion-2 .*\nversion-2\n\z`)

		w.Run("add", w.Cache, next.File)
		w.Run("limit", "--soft", "64KiB")
		w.Run("gc")
		w.WantEqual("the first JVM", old.Finish(), harness.Result{Stdout: "version-1\n"})
		w.Run("gc")
		w.WantArchives(0)
	})
}

func TestJVMKeepsAPlainJarThatIsReplaced(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	old := w.Start(w.Train(harness.PlainApp).Args("java", "pause", "late")...)
	old.Line()
	w.Launch(w.Deploy(harness.PlainApp.Next()))
	w.WantEqual("the first JVM", old.Finish(), harness.Result{Stdout: "version-1\n"})
}

func TestSwitchesInTheEnvironment(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a, mount := w.Train(harness.FatApp), w.Mount()
	commandLine := func(w *harness.Workspace) string {
		jvm := w.Start(a.Args("java", "pause")...)
		defer jvm.Finish()
		jvm.Line()
		return strings.ReplaceAll(string(jvm.Read("cmdline")), "\x00", " ")
	}
	w.WantMatch(commandLine(w), regexp.QuoteMeta(mount)+`/aot/.* -Dclassfs.index=.* -jar fat.jar pause`)
	w.WantMatch(commandLine(w.With("CLASSFS_MOUNT=off")), regexp.QuoteMeta(w.Sidecar())+`/aot/.* -Dclassfs.index=.* -jar fat.jar pause`)
	if got := commandLine(w.With("CLASSFS_FLATTEN=off")); strings.Contains(got, "-Xbootclasspath") {
		t.Errorf("CLASSFS_FLATTEN=off gives %s", got)
	}
	for _, p := range w.Daemons() {
		if slices.Contains(p.Args, "build") {
			t.Error("a builder runs despite CLASSFS_BUILD=off")
		}
	}
	w.WantArchives(1)

	w.With("CLASSFS_LOG=launches.log").Launch(a)
	w.WantMatch(w.Read("launches.log"), `\A.*msg=launch .*outcome=hit .*\n\z`)
	w.With("CLASSFS_LOG=no/such/folder").Launch(a)
}
