package snapshot

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// wantNobody checks the output of the probe's order "status".
func (w workspace) wantNobody(output, groups string) {
	w.T.Helper()
	status := fieldsOf(output)
	const ids, none = "65534\t65534\t65534\t65534", "0000000000000000"
	for name, want := range map[string]string{"Uid": ids, "Gid": ids, "Groups": groups, "CapInh": none, "CapPrm": none, "CapEff": none, "CapAmb": none} {
		w.WantEqual(name, status[name], want)
	}
}

func (w workspace) wantOwnedByNobody(name string) {
	w.T.Helper()
	var st syscall.Stat_t
	w.Must(syscall.Stat(w.Path(name), &st))
	w.WantEqual("the owner of "+name, fmt.Sprint(st.Uid, st.Gid), "65534 65534")
}

func TestOrdinaryUserTakesAndRestores(t *testing.T) {
	w := newWorkspace(t, 17).asNobody()
	orders := []string{"native", "listen:" + testenv.Port(t), "status"}
	w.wantNobody(w.snapshot(orders...), "")
	w.wantNobody(w.restored("status write:new", orders...), "")
	w.wantOwnedByNobody("new")

	s := w.start(probing("restore", orders...)...).answers()
	w.WantContains(w.Tool("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", w.JDK+"/bin/jcmd", fmt.Sprint(s.jvm().PID), "VM.command_line"), "probe.jar native")
	s.WantSuccess()

	w.WantContains(w.Try(probing(whenReady, "-XX:+UseZGC", "-Xmx64m")...).Stderr, "no snapshot: a memfd is mapped, as under ZGC")
	w.WantFailure(w.Try(probing("restore --user root", orders...)...), "only root")
	w.Must(os.Chown(w.images()[0], 4242, 4242))
	w.Must(os.Chmod(w.images()[0], 0o755))
	w.fellBack(w.restore("", orders...), "somebody else could have written")
}

func TestRootRunsTheApplicationAsAnotherUser(t *testing.T) {
	w := workspace{newWorkspace(t, 25).WithOwnBinary()}
	w.Write("group", w.Read("/etc/group")+"shop:x:4242:nobody\n")
	w.Write("secret", "root's")
	w.Tool("sh", "-ec", "chmod 644 group probe.jar; chmod 600 secret; install -d -o nobody -g 65534 data")
	// Each command finds /run empty, as after a reboot.
	w = w.wrapped(`unshare --mount sh -c 'mount --bind group /etc/group && mount -t tmpfs none /run && exec "$@"' -`)
	const groups = "4242 65534"
	orders := []string{"append:data/app.log", "status"}
	restore := func(input string) harness.Result {
		return w.feed(input, probing("restore --user nobody", orders...)...)
	}

	w.wantNobody(w.Run(probing(whenReady+" --user nobody", orders...)...), groups)
	w.Must(os.Remove(w.Path("data/app.log")))
	out := w.wantRestored(restore("status use env:USER"))
	w.wantNobody(out, groups)
	w.WantContains(out, "USER=nobody")
	w.wantOwnedByNobody("data/app.log")
	if r := w.Exec(w.Command("setpriv", "--reuid=65534", "ls", w.images()[0])); r.Code == 0 {
		t.Errorf("the user can see the image: %+v", r)
	}
	w.fellBack(w.restore("", orders...), "another --user")

	// The user's files are opened with the user's rights, in the restore and in the fresh start after it.
	w.Must(os.Remove(w.Path("data/app.log")))
	w.Must(os.Symlink("../secret", w.Path("data/app.log")))
	if r := restore("use"); r.Code != 1 || strings.Count(strings.ToLower(r.Stderr), "permission denied") != 2 || w.Read("secret") != "root's" {
		t.Errorf("got %+v, and the secret is %q", r, w.Read("secret"))
	}
	w.Must(os.Remove(w.Path("data/app.log")))
	orders = orders[1:]
	r := restore("")
	w.fellBack(r, "other arguments")
	w.wantNobody(r.Stdout, groups)
	w.WantFailure(w.Try(probing("restore --user no-such-user")...), "no user no-such-user")
}
