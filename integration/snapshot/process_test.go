package snapshot

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/testenv"
)

func TestRestoresRunAtOnceAndBesideTheOriginal(t *testing.T) {
	w := newWorld(t, 21)
	orders := []string{"hook", "native"} // CRIU needs a name for a deleted library
	original := w.start(probing(whenReady+" --keep-running", orders...)...)
	original.await("the snapshot holds")
	var restores []*session
	for range 3 {
		restores = append(restores, w.start(probing("restore", orders...)...))
	}
	for _, s := range restores {
		s.answers()
	}
	for _, s := range restores {
		fmt.Fprintln(s.input, "self")
		s.await("/bin/java") // its /proc knows it by its own pid
	}
	if code := original.end(syscall.SIGTERM); code != 0 || !strings.Contains(original.seen.String(), "shut down") {
		t.Errorf("the original did not outlive the restores: exit %d\n%s", code, &original.seen)
	}
	restores[0].answers()
}

func TestOnlyOneRestoreListensAtAnAddress(t *testing.T) {
	t.Parallel()
	_, port, _ := strings.Cut(freeAddress(t), ":")
	for _, order := range []string{"listen:" + port, "listen-unix:socket"} {
		t.Run(strings.Split(order, ":")[0], func(t *testing.T) {
			w := newWorld(t, 17)
			w.snapshot(order)
			var restores []*session
			for range 3 {
				restores = append(restores, w.start(probing("restore", order)...))
			}
			restored := 0
			for _, s := range restores {
				fmt.Fprintln(s.input, "say:here")
				if s.await("") == "here" {
					restored++
				}
			}
			// On a slow machine none may be left: one that starts afresh can be first.
			if restored > 1 {
				t.Errorf("%d restores listen", restored)
			}
			for _, s := range restores {
				_, _ = s.input.Close(), s.cmd.Wait() // most have failed
			}
			w.start(probing("restore", order)...).answers()
			if r := w.restore("", order); r.Code != 1 || !strings.Contains(r.Stderr, "address already in use\n") {
				t.Errorf("a second one: %+v", r)
			}
		})
	}
}

func TestRestoreStandsInForItsJVM(t *testing.T) {
	w := newWorld(t, 25)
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
			must(t, s.cmd.Process.Signal(syscall.SIGQUIT))
			s.await("Full thread dump")
			if code := s.end(signal); code != 128+int(signal) || !strings.Contains(s.seen.String(), "shut down") {
				t.Errorf("%v: exit %d\n%s", signal, code, &s.seen)
			}
		}
	})
	t.Run("jcmd", func(t *testing.T) {
		s := w.start(probing("restore", "hook")...)
		s.answers()
		r := w.Exec(w.Command(testenv.JDK(t, 25)+"/bin/jcmd", fmt.Sprint(jvms()[0]), "VM.command_line"))
		if !strings.Contains(r.Stdout, "probe.jar hook") {
			t.Errorf("got %+v", r)
		}
		w.restored("", "hook") // its socket makes nothing stale
		s.end(syscall.SIGTERM)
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
	w := newWorld(t, 17).withCRIU("exec " + testenv.CRIU(t) + ` "$@"`)
	w.snapshot("threads:50")
	w.withCRIU("exec taskset -c 0 nice -n 19 " + testenv.CRIU(t) + ` "$@"`) // the JVM gets ahead of it
	for range 6 {
		if r := w.restore("stop-dead:42", "threads:50"); r.Code != 42 || r.Stdout+r.Stderr != "" {
			t.Errorf("got %+v", r)
		}
	}
}

func TestRestoreTakesAnyStandardStreams(t *testing.T) {
	w := newWorld(t, 17)
	w.snapshot()
	run := func(stdin, stdout, stderr *os.File) {
		t.Helper()
		cmd := w.Command(w.Binary, probing("restore")...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		must(t, cmd.Run())
	}
	open := func(path string, flag int) *os.File {
		f, err := os.OpenFile(path, flag|unix.O_NOCTTY, 0o600)
		must(t, err)
		t.Cleanup(func() { must(t, f.Close()) })
		return f
	}
	const orders = "say:out\ncomplain:err\nexit:0\n"
	w.write("in", orders)

	r := w.restore("say:out complain:err")
	w.expect(r.Stdout+"|"+r.Stderr, "out\n|err\n")

	file := open(w.Path("out"), os.O_WRONLY|os.O_CREATE)
	fmt.Fprintln(file, "earlier")
	run(open(w.Path("in"), os.O_RDONLY), file, file)
	w.expect(read(t, file.Name()), "earlier\nout\nerr\n")

	null := open(os.DevNull, os.O_RDWR)
	run(null, null, file)
	w.expect(read(t, file.Name()), "earlier\nout\nerr\n")

	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0) // as the journal's
	must(t, err)
	journal, stream := os.NewFile(uintptr(ends[0]), ""), os.NewFile(uintptr(ends[1]), "")
	defer journal.Close()
	defer stream.Close()
	run(open(w.Path("in"), os.O_RDONLY), stream, stream)
	line, _ := bufio.NewReader(journal).ReadString('\n')
	w.expect(line, "out\n")

	keyboard := open("/dev/ptmx", os.O_RDWR)
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	terminal := open(fmt.Sprint("/dev/pts/", number), os.O_RDWR)
	fmt.Fprint(keyboard, orders)
	run(terminal, terminal, terminal)
	screen := bufio.NewScanner(keyboard)
	for range strings.Count(orders, "\n") + 1 { // their echo comes first
		screen.Scan()
	}
	w.expect(screen.Text(), "out")
}
