package snapshot

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/harness"
	"classfs/integration/testenv"
)

func TestRestoresRunAtOnceAndBesideTheOriginal(t *testing.T) {
	w := newWorkspace(t, 21)
	orders := []string{"hook", "native"} // CRIU needs a name for a deleted library
	original := w.start(probing(whenReady+" --keep-running", orders...)...)
	original.AwaitLine("the snapshot holds")
	var restores []session
	for range 3 {
		restores = append(restores, w.start(probing("restore", orders...)...))
	}
	for _, s := range restores {
		s.answers()
	}
	for _, s := range restores {
		fmt.Fprintln(s.Stdin, "self")
		s.AwaitLine("/bin/java") // Its /proc knows it by its own pid.
	}
	if r := original.end(syscall.SIGTERM); r.Code != 0 || !strings.Contains(r.Stdout, "shut down") {
		t.Errorf("the original did not outlive the restores: %+v", r)
	}
	w.wantOwnJcmd(restores...)
}

// wantOwnJcmd checks that jcmd reaches each of several restores, and not one for all.
func (w workspace) wantOwnJcmd(restores ...session) {
	w.T.Helper()
	for _, s := range restores {
		s.Send(fmt.Sprintf("property:%d\n", s.PID))
		s.answers()
	}
	for _, s := range restores {
		w.WantContains(w.Tool(w.JDK+"/bin/jcmd", "-J-XX:TieredStopAtLevel=1", fmt.Sprint(s.jvm().PID), "VM.system_properties"), fmt.Sprintf("probe=%d\n", s.PID))
	}
}

func TestPublishGivesEachRestoreItsOwnPort(t *testing.T) {
	w := newWorkspace(t, 25)
	old, admin := testenv.Port(t), testenv.Port(t)
	orders := []string{"serve:" + old, "listen:" + admin, "udp:"}
	w.snapshot(orders...)
	publishing := func(port, admin2 string) []string {
		return probing(fmt.Sprintf("restore --publish %s:%s --publish %s:%s", port, old, admin2, admin), orders...)
	}
	var ports []string
	var restores []session
	for i := range 8 {
		ports = append(ports, testenv.Port(t))
		restores = append(restores, w.start(publishing(ports[i], testenv.Port(t))...))
	}
	for i, s := range restores {
		s.Send(fmt.Sprintf("property:%d\n", i))
		s.answers()
		w.expect(get("http://127.0.0.1:"+ports[i]), fmt.Sprint(i))
	}
	w.expect(get("http://127.0.0.1:"+old), "")
	w.wantOwnJcmd(restores[:2]...)

	// A fresh start would listen on the old ports.
	w.WantFailure(w.Try(publishing(ports[0], testenv.Port(t))...), ports[0]+": address already in use")
	w.WantFailure(w.Try(probing("restore --publish "+testenv.Port(t)+":1", orders...)...), "did not listen on port 1 ")
	w.WantFailure(w.with("MORE=1").Try(publishing(old, admin)...), "--publish needs a restore", "MORE")

	socket := "/tmp/.java_pid" + regexp.MustCompile(`NSpid:.*\t(\d+)\n`).FindStringSubmatch(string(restores[0].jvm().Read("status")))[1]
	for _, s := range restores {
		s.WantSuccess()
	}
	if w.Exists(socket) {
		t.Errorf("the last restore has left %s", socket)
	}
}

func TestOnlyOneRestoreListensAtAnAddress(t *testing.T) {
	t.Parallel()
	port := testenv.Port(t)
	for _, order := range []string{"listen:" + port, "listen-unix:socket"} {
		t.Run(strings.Split(order, ":")[0], func(t *testing.T) {
			w := newWorkspace(t, 17)
			w.snapshot(order)
			var restores []session
			for range 3 {
				restores = append(restores, w.start(probing("restore", order)...))
			}
			restored := 0
			for _, s := range restores {
				fmt.Fprintln(s.Stdin, "say:here")
				if s.Line() == "here" {
					restored++
				}
			}
			// On a slow machine none may be left: one that starts afresh can be first.
			if restored > 1 {
				t.Errorf("%d restores listen", restored)
			}
			for _, s := range restores {
				s.Finish() // Most have failed.
			}
			w.start(probing("restore", order)...).answers()
			if r := w.restore("", order); r.Code != 1 || !strings.Contains(r.Stderr, "address already in use\n") {
				t.Errorf("a second one: %+v", r)
			}
		})
	}
}

func TestRestoreStandsInForItsJVM(t *testing.T) {
	w := newWorkspace(t, 25)
	// Its hooks are for the restores to run, and the signals that it ignores are for them to obey.
	deaf := []string{"sh", "-c", `trap '' HUP INT; exec "$@"`, "-"}
	w.expect(w.Exec(w.under(deaf, whenReady, "hook")).Stdout, "ready\n")

	jvms := func() (pids []int) {
		for _, p := range procs.All() {
			if p.IsJVM(nil) && len(p.Named(w.Dir)) > 0 {
				pids = append(pids, p.PID)
			}
		}
		return pids
	}

	t.Run("exit code", func(t *testing.T) {
		for input, want := range map[string]int{"exit:42": 42, "exit:1": 1, "halt": 137} {
			if r := w.restore(input, "hook"); r.Code != want || r.Stderr != "" || strings.Contains(r.Stdout, "ready") {
				t.Errorf("%s: want exit %d and no second start, got %+v", input, want, r)
			}
		}
	})
	t.Run("limits and priority", func(*testing.T) {
		cmd := w.under(strings.Fields("prlimit --cpu=4321 --nofile=1024:4000 choom -n 321 -- nice -n 19"), "restore", "hook")
		cmd.Stdin = strings.NewReader("sh:ulimit -t; ulimit -n; cat /proc/self/oom_score_adj; nice")
		r := w.Exec(cmd)
		w.expect(r.Stderr+r.Stdout, "4321\n4000\n321\n19\nshut down\n")
	})
	t.Run("signals", func(t *testing.T) {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
			s := w.start(probing("restore", "hook")...)
			s.answers()
			s.Signal(syscall.SIGQUIT)
			s.AwaitLine("Full thread dump")
			if r := s.end(signal); r.Code != 128+int(signal) || !strings.Contains(r.Stdout, "shut down") {
				t.Errorf("%v: %+v", signal, r)
			}
		}
	})
	t.Run("a signal to every process, as from systemd", func(t *testing.T) {
		s := w.start(probing("restore", "hook")...).answers()
		w.Must(syscall.Kill(harness.Children(s.Process.Process)[0].PID, syscall.SIGTERM))
		if r := s.answers().end(syscall.SIGTERM); r.Code != 143 || !strings.Contains(r.Stdout, "shut down") {
			t.Errorf("got %+v", r)
		}
	})
	t.Run("killed", func(t *testing.T) {
		s := w.start(probing("restore", "hook")...)
		if s.answers(); len(jvms()) != 1 {
			t.Fatalf("the JVMs are %v", jvms())
		}
		s.end(syscall.SIGKILL)
		w.Await("the JVM's end", func() bool { return len(jvms()) == 0 })
	})
}

// CRIU lets the threads go one by one, and fails if the first have ended the process before it gets to the last.
func TestExitRightAfterTheRestoreKeepsItsCode(t *testing.T) {
	w := newWorkspace(t, 17).withCRIU("exec " + testenv.CRIU(t) + ` "$@"`)
	w.snapshot("threads:50")
	w.withCRIU("exec taskset -c 0 nice -n 19 " + testenv.CRIU(t) + ` "$@"`) // The JVM gets ahead of it.
	for range 6 {
		if r := w.restore("stop-dead:42", "threads:50"); r.Code != 42 || r.Stdout+r.Stderr != "" {
			t.Errorf("got %+v", r)
		}
	}
}

func TestRestoreTakesAnyStandardStreams(t *testing.T) {
	w := newWorkspace(t, 17)
	w.snapshot()
	run := func(stdin, stdout, stderr *os.File) {
		t.Helper()
		cmd := w.Command(w.Binary, probing("restore")...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		w.Must(cmd.Run())
	}
	open := func(path string, flag int) *os.File {
		f, err := os.OpenFile(path, flag|unix.O_NOCTTY, 0o600)
		w.Must(err)
		t.Cleanup(func() { w.Must(f.Close()) })
		return f
	}
	const orders = "say:out\ncomplain:err\nexit:0\n"
	w.Write("in", orders)

	r := w.restore("say:out complain:err")
	w.expect(r.Stdout+"|"+r.Stderr, "out\n|err\n")

	file := open(w.Path("out"), os.O_WRONLY|os.O_CREATE)
	fmt.Fprintln(file, "earlier")
	run(open(w.Path("in"), os.O_RDONLY), file, file)
	w.expect(w.Read(file.Name()), "earlier\nout\nerr\n")

	null := open(os.DevNull, os.O_RDWR)
	run(null, null, file)
	w.expect(w.Read(file.Name()), "earlier\nout\nerr\n")

	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0) // The journal's stream is such a socket.
	w.Must(err)
	journal, stream := os.NewFile(uintptr(ends[0]), ""), os.NewFile(uintptr(ends[1]), "")
	defer journal.Close()
	defer stream.Close()
	run(open(w.Path("in"), os.O_RDONLY), stream, stream)
	line, _ := bufio.NewReader(journal).ReadString('\n')
	w.expect(line, "out\n")

	keyboard := open("/dev/ptmx", os.O_RDWR)
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	w.Must(err)
	w.Must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	terminal := open(fmt.Sprint("/dev/pts/", number), os.O_RDWR)
	fmt.Fprint(keyboard, orders)
	run(terminal, terminal, terminal)
	screen := bufio.NewScanner(keyboard)
	for range strings.Count(orders, "\n") + 1 { // Their echo comes first.
		screen.Scan()
	}
	w.expect(screen.Text(), "out")
}
