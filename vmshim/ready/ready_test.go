package ready

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"classfs/integration/testenv"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"
)

var _ pflag.Value = new(Condition)

// service prints "up", runs until SIGTERM, and then prints "down".
const service = `trap 'echo down; exit 143' TERM; echo up; while :; do sleep 0.02; done`

func condition(t *testing.T, text string) Condition {
	t.Helper()
	var c Condition
	testenv.Must(t, c.Set(text))
	return c
}

// output collects what a command prints, and calls onUp when that is "up".
type output struct {
	text strings.Builder
	onUp func()
}

func (o *output) Write(p []byte) (int, error) {
	if string(p) == "up\n" && o.onUp != nil {
		o.onUp()
	}
	return o.text.Write(p)
}

func shell(script string, onUp func()) (*exec.Cmd, *strings.Builder) {
	out := &output{onUp: onUp}
	cmd := exec.Command("sh", "-c", script)
	cmd.Stdout, cmd.Stderr = out, out
	return cmd, &out.text
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// runService expects the service to become ready and to be stopped in order.
func runService(t *testing.T, c Condition, onUp func()) {
	t.Helper()
	cmd, out := shell(service, onUp)
	testenv.Must(t, Run(t.Context(), cmd, c, time.Minute))
	if out.String() != "up\ndown\n" {
		t.Errorf("the service printed %q", out)
	}
}

func TestSet(t *testing.T) {
	for _, text := range []string{"exit", "port:8080", "http://localhost:8080/health?x=1", "log:Started .* in"} {
		if got := condition(t, text).String(); got != text {
			t.Errorf("%q reads back as %q", text, got)
		}
	}
	for _, text := range []string{"", "exit:0", "port:0", "port:65536", "port:", "http:x", "https://localhost", "log:", "log:("} {
		if new(Condition).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzSet(f *testing.F) {
	for _, text := range []string{"exit", "port:080", "http://a:b@localhost/%20", "log:^a|b$"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var c Condition
		if c.Set(text) == nil && (c == Condition{}) != (text == "exit") {
			t.Errorf("%q was read as %v", text, c)
		}
	})
}

func TestExit(t *testing.T) {
	for _, tt := range []struct {
		script, condition, want string
		code                    int
	}{
		{script: "true", condition: "exit"},
		{script: "echo up; exit 3", condition: "log:up"},
		{"exit 3", "exit", "failed: exit status 3", 3},
		{"exit 3", "log:up", "before it was ready: exit status 3", 3},
		{"echo other", "log:up", "before it was ready: exit status 0", 0},
	} {
		cmd, _ := shell(tt.script, nil)
		err := Run(t.Context(), cmd, condition(t, tt.condition), 0)
		if tt.want == "" {
			testenv.Must(t, err)
			continue
		}
		wantError(t, err, tt.want)
		if exit, ok := errors.AsType[*exec.ExitError](err); tt.code != 0 && (!ok || exit.ExitCode() != tt.code) {
			t.Errorf("%v does not carry the code %d", err, tt.code)
		}
	}
}

func TestLog(t *testing.T) {
	runService(t, condition(t, "log:^up$"), nil)

	cmd := exec.Command("sh", "-c", `head -c 200000 /dev/zero >&2; printf '\nu' >&2; echo x; printf 'p\r\n' >&2; exec sleep 60`)
	testenv.Must(t, Run(t.Context(), cmd, condition(t, "log:^up$"), 0))
}

func TestPort(t *testing.T) {
	// The socket is bound on every address but not yet listening, so the port is ours and refuses connections.
	family, addr := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{})
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if errors.Is(err, unix.EAFNOSUPPORT) {
		family, addr = unix.AF_INET, &unix.SockaddrInet4{}
		fd, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	}
	testenv.Must(t, err)
	socket := os.NewFile(uintptr(fd), "socket")
	defer socket.Close()
	testenv.Must(t, unix.Bind(fd, addr))
	listener, err := net.FileListener(socket)
	testenv.Must(t, err)
	defer listener.Close()
	c := condition(t, fmt.Sprint("port:", listener.Addr().(*net.TCPAddr).Port))

	runService(t, c, func() {
		if err := unix.Listen(fd, 8); err != nil {
			t.Error(err)
		}
	})
	wantError(t, Run(t.Context(), exec.Command("true"), c, 0), "already answers")
}

func TestURL(t *testing.T) {
	var up atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() && r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	c := condition(t, server.URL)

	runService(t, c, func() { up.Store(true) })
	wantError(t, Run(t.Context(), exec.Command("true"), c, 0), "already answers")
}

func TestTimeout(t *testing.T) {
	wantError(t, Run(t.Context(), exec.Command("sleep", "60"), Condition{}, 50*time.Millisecond), "timed out after 50ms")
}

func TestCancelKillsWhatIgnoresSIGTERM(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd, _ := shell(`trap '' TERM; echo up; exec sleep 60`, cancel)
	if err := run(ctx, cmd, Condition{}, 0, time.Millisecond, unobserved); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
	if got := cmd.ProcessState.String(); got != "signal: killed" {
		t.Errorf("the process ended with %s", got)
	}
}

func TestProcessDiesWithCaller(t *testing.T) {
	const variable = "READY_TEST_CALLER"
	if os.Getenv(variable) != "" {
		cmd := exec.Command("sh", "-c", "echo up; read line; echo survived")
		cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
		t.Fatal(Run(t.Context(), cmd, Condition{}, 0))
	}
	stdin, release, err := os.Pipe()
	testenv.Must(t, err)
	defer stdin.Close()
	defer release.Close()
	r, w, err := os.Pipe()
	testenv.Must(t, err)
	defer r.Close()
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env, caller.Stdin, caller.Stdout = append(os.Environ(), variable+"=1"), stdin, w
	testenv.Must(t, caller.Start())
	testenv.Must(t, w.Close())

	out := bufio.NewReader(r)
	if line, _ := out.ReadString('\n'); line != "up\n" {
		t.Errorf("the process printed %q", line)
	}
	testenv.Must(t, caller.Process.Kill())
	wantError(t, caller.Wait(), "killed")
	testenv.Must(t, release.Close())
	if rest, err := io.ReadAll(out); err != nil || len(rest) > 0 {
		t.Errorf("after its caller died, the process printed %q, %v", rest, err)
	}
}
