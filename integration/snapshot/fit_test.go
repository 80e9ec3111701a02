package snapshot

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func TestAnotherLaunchStartsAfresh(t *testing.T) {
	w := newWorld(t, 17).with("MODE=secret-one")
	w.expect(w.snapshot("env:MODE", "say:secret-a"), "MODE=secret-one\nsecret-a\nready\n")
	orders := []string{"env:MODE", "say:secret-a"}
	w.expect(w.restored("env:MODE", orders...), "MODE=secret-one\n")

	r := w.with("MODE=secret-two").restore("env:MODE", "env:MODE", "say:secret-b")
	w.expect(r.Stdout, "MODE=secret-two\nsecret-b\nready\nMODE=secret-two\n")
	w.expect(r.Stderr, "classfs: starting without a snapshot: the snapshot was taken with other arguments, another value of MODE\n")

	w.fellBack(w.with("MORE=1").restore("", orders...), "another value of MORE")
	w.fellBack(w.with("CLASSFS_VM="+testenv.JDK(t, 21)).restore("", orders...), "another JDK")
	w.fellBack(w.with("PATH=/nowhere").restore("", orders...), "no criu on PATH")
	w.fellBack(w.Try(append([]string{"restore", "--", "-Dx=y", "-jar", "probe.jar"}, orders...)...), "other JVM options")

	elsewhere := w.Command(w.Binary, probing("restore", orders...)...)
	elsewhere.Dir = w.Path("elsewhere")
	w.write("elsewhere/probe.jar", string(probe.jar))
	w.fellBack(w.Exec(elsewhere), "another working folder")

	if runtime.NumCPU() > 1 {
		w.fellBack(w.Exec(w.Command("taskset", append([]string{"-c", "0", w.Binary}, probing("restore", orders...)...)...)), "another number of CPUs")
	}
	if out := w.Exec(w.Command(w.Binary, append([]string{"java", "-jar", "probe.jar"}, orders...)...)).Stdout; !strings.Contains(out, "ready") {
		t.Errorf("classfs java has restored: %q", out)
	}
}

func TestChangedFilesMakeASnapshotStale(t *testing.T) {
	w := newWorld(t, 21)
	w.write("v1/app.conf", "one")
	w.write("v2/app.conf", "two")
	w.write("plugins/a", "")
	must(t, os.Symlink("v1", w.Path("current")))
	orders := []string{"read:current/app.conf", "read:application.properties", "list:plugins", "default:made.conf", "scratch", "native"}
	w.snapshot(orders...)
	relink := func(target string) {
		must(t, os.Remove(w.Path("current")))
		must(t, os.Symlink(target, w.Path("current")))
	}
	// The same bytes will do again, and the temporary files that each restore deletes are no inputs.
	staleUntil := func(file string, undo func()) {
		t.Helper()
		w.fellBack(w.restore("", orders...), file)
		if list := w.Stats("--snapshots").SnapshotList; len(list) != 1 || !list[0].Stale {
			t.Errorf("%s: stats lists %+v", file, list)
		}
		undo()
		w.restored("", orders...)
	}
	otherJar := jartest.Build(t, append(jartest.Read(t, w.Path("probe.jar"), ""), jartest.File("more", ""))...)
	for name, content := range map[string]string{"v1/app.conf": "uno", "made.conf": "edited!", "probe.jar": string(otherJar)} {
		old := read(t, w.Path(name))
		w.write(name, content)
		staleUntil(filepath.Base(name), func() { w.write(name, old) })
	}
	for name, named := range map[string]string{"application.properties": "application.properties", "plugins/b": "plugins"} {
		w.write(name, "")
		staleUntil(named, func() { must(t, os.Remove(w.Path(name))) })
	}
	relink("v2")
	staleUntil("current", func() { relink("v1") })
}

func TestWithoutRightsItStartsAfresh(t *testing.T) {
	w := newWorld(t, 17)
	const nobody = 65534
	for _, dir := range []string{w.Dir, w.Path("..")} {
		must(t, os.Chmod(dir, 0o755))
	}
	must(t, os.Chown(w.Dir, nobody, nobody))
	must(t, os.Chmod(w.Path("probe.jar"), 0o644))
	asNobody := func(command string) (string, string) {
		cmd := w.Command(w.Binary, probing(command)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		r := w.Exec(cmd)
		return r.Stdout, r.Stderr
	}
	if out, complaint := asNobody(whenReady); out != "" || !strings.Contains(complaint, "need root") || len(w.images()) > 0 {
		t.Errorf("snapshot printed %q and %q, and left %v", out, complaint, w.images())
	}
	out, complaint := asNobody("restore")
	w.expect(out+complaint, "ready\nclassfs: starting without a snapshot: there is no snapshot of probe.jar\n")
}

func TestFailingCRIUStartsAfresh(t *testing.T) {
	w := newWorld(t, 17)
	w.write("bin/criu", "#!/bin/sh\nexec "+testenv.CRIU(t)+` "$@"`)
	must(t, os.Chmod(w.Path("bin/criu"), 0o755))
	w = w.with("PATH=" + w.Path("bin"))
	w.snapshot()
	w.write("bin/criu", "#!/bin/sh\nexit 1")
	w.fellBack(w.restore(""), "CRIU")
}
