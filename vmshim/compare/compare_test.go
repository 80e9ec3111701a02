package compare

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"classfs/cache/procs"
	"classfs/vmshim/ready"
)

func TestTurnsRotateTheOrder(t *testing.T) {
	if diff := cmp.Diff([]int{0, 1, 2, 1, 2, 0, 2, 0, 1, 0, 1, 2}, slices.Collect(Turns(3, 4))); diff != "" {
		t.Errorf("turns (-want +got):\n%s", diff)
	}
}

func TestTableShowsMediansAndTheirRatio(t *testing.T) {
	plain := []sample{{900 * time.Millisecond, 90 << 20}, {5 * time.Second, 100 << 20}, {time.Second, 300 << 20}}
	cached := []sample{{300 * time.Millisecond, 70 << 20}, {500 * time.Millisecond, 90 << 20}}
	const want = `             median time   range       speed   peak memory
plain java   1000 ms       900..5000   1.00x   100 MiB
classfs      400 ms        300..500    2.50x   80 MiB
`
	if diff := cmp.Diff(want, newResult(plain, cached, Launches{}).Table()); diff != "" {
		t.Errorf("table (-want +got):\n%s", diff)
	}
}

func TestPeakMemoryIncludesChildren(t *testing.T) {
	// The child fills a buffer of 32 MiB, and keeps it while the pipe is full.
	cmd := exec.Command("sh", "-c", "dd if=/dev/zero bs=32M count=1; exit")
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	memory := WatchMemory(cmd.Process.Pid)
	_, err = bufio.NewReader(out).ReadByte()
	if peak := memory.Stop(); err != nil || peak < 32<<20 {
		t.Errorf("the peak is %d bytes with error %v, want at least 32 MiB", peak, err)
	}
	_ = out.Close()
	_ = cmd.Wait() // The closed pipe makes dd fail.
}

func TestAServerBehindAScriptIsStopped(t *testing.T) {
	var until ready.Condition
	if err := until.Set("log:^up$"); err != nil {
		t.Fatal(err)
	}
	pidFile := filepath.Join(t.TempDir(), "pid")
	cmd := exec.Command("sh", "-c", `sleep 600 & printf $! >"$0"; echo up; wait`, pidFile)
	if _, err := measure(t.Context(), cmd, until, 0); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(pidFile)
	if pid, err := strconv.Atoi(string(text)); err != nil || !procs.HasEnded(pid) {
		t.Errorf("the script's child %q still runs", text)
	}
}

func TestAFailedRunKeepsItsOutput(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	_, err := measure(t.Context(), exec.Command("sh", "-c", "echo broken >&2; exit 3"), ready.Condition{}, 0)
	if err == nil {
		t.Fatal("the run did not fail")
	}
	cause, path, _ := strings.Cut(err.Error(), "; its output is in ")
	if output, _ := os.ReadFile(path); !strings.HasSuffix(cause, "exit status 3") || string(output) != "broken\n" {
		t.Errorf("got the error %q and the output %q", err, output)
	}
}
