package snapshot

import (
	"runtime"
	"strings"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

func TestAnotherLaunchStartsAfresh(t *testing.T) {
	w := newWorkspace(t, 17).with("MODE=secret-one")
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
	w.WriteJar("elsewhere/probe.jar", probe.entries...)
	w.fellBack(w.Exec(elsewhere), "another working folder")

	w.fellBack(w.Exec(w.under([]string{"setpriv", "--groups", "4242"}, "restore", orders...)), "other credentials")
	if out := w.Exec(w.Command(w.Binary, append([]string{"java", "-jar", "probe.jar"}, orders...)...)).Stdout; !strings.Contains(out, "ready") {
		t.Errorf("classfs java has restored: %q", out)
	}
}

func TestAnotherMachineStartsAfresh(t *testing.T) {
	w := newWorkspace(t, 17)
	w.snapshot()
	after := func(script string) harness.Result {
		return w.Exec(w.under([]string{"unshare", "--mount", "sh", "-ec", script + `; exec "$@"`, "-"}, "restore"))
	}
	if r := after("cat /proc/cpuinfo >same; mount --bind same /proc/cpuinfo"); r.Code != 0 || r.Stdout+r.Stderr != "" {
		t.Errorf("on the same machine: %+v", r)
	}
	w.fellBack(after(`sed -E '/^(flags|Features)/s/ [a-z0-9_]+$//' /proc/cpuinfo >fewer; mount --bind fewer /proc/cpuinfo`), "other CPU features")
	w.fellBack(after(`mount -t tmpfs none /sys/fs/cgroup; mkdir /sys/fs/cgroup/memory
		echo 536870912 | tee /sys/fs/cgroup/memory.max >/sys/fs/cgroup/memory/memory.limit_in_bytes`), "another memory limit")
	if runtime.NumCPU() > 1 {
		w.fellBack(after("taskset -pc 0 $$ >/dev/null"), "another number of CPUs")
	}
}

func TestFailingCRIUStartsAfresh(t *testing.T) {
	w := newWorkspace(t, 17).withCRIU("exec " + testenv.CRIU(t) + ` "$@"`)
	w.snapshot()
	w.fellBack(w.withCRIU("exit 1").restore(""), "CRIU")
}
