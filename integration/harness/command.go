package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"classfs/cache/report"
	"classfs/integration/testenv"
)

// Under nohup these signals are ignored, which a child would inherit. Catching them resets them for it.
func init() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

// Command returns a command that runs any program in the workspace.
func (w *Workspace) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.T.Context(), 5*time.Minute)
	w.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = w.Dir, slices.Clone(w.Env)
	return cmd
}

// A Result is all that a caller sees of a command.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 after a signal
}

// Any JVM prints this warning now and then, when another that starts at the same moment
// has locked its file in /tmp. The harness removes it from all output.
var perfDataWarning = regexp.MustCompile(`(?m)^.*Cannot use file /tmp/hsperfdata_.* locked by another process.*\n`)

func resultOf(cmd *exec.Cmd, stdout, stderr string) Result {
	return Result{perfDataWarning.ReplaceAllString(stdout, ""), stderr, cmd.ProcessState.ExitCode()}
}

// Exec runs cmd to its end.
func (w *Workspace) Exec(cmd *exec.Cmd) Result {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.T.Fatalf("%s: %v", cmd, err)
	}
	return resultOf(cmd, stdout.String(), stderr.String())
}

// Output runs cmd, which must succeed, and returns its standard output.
func (w *Workspace) Output(cmd *exec.Cmd) string {
	w.T.Helper()
	r := w.Exec(cmd)
	if r.Code != 0 {
		w.T.Fatalf("%s: exit %d\n%s%s", cmd, r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// QuietOutput is Output for a command that must also print nothing on standard error.
func (w *Workspace) QuietOutput(cmd *exec.Cmd) string {
	w.T.Helper()
	r := w.Exec(cmd)
	if r.Code != 0 || r.Stderr != "" {
		w.T.Fatalf("%s: exit %d\n%s%s", cmd, r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// Tool runs any program, which must succeed, and returns its standard output.
func (w *Workspace) Tool(program string, args ...string) string {
	w.T.Helper()
	return w.Output(w.Command(program, args...))
}

// Run runs classfs, which must succeed, and returns its standard output.
func (w *Workspace) Run(args ...string) string {
	w.T.Helper()
	return w.Tool(w.Binary, args...)
}

// Try runs classfs, which may fail.
func (w *Workspace) Try(args ...string) Result {
	w.T.Helper()
	return w.Exec(w.Command(w.Binary, args...))
}

// Stats returns what `classfs stats --json` says.
func (w *Workspace) Stats(flags ...string) (stats report.Stats) {
	w.T.Helper()
	w.Must(json.Unmarshal([]byte(w.Run(append([]string{"stats", "--json"}, flags...)...)), &stats))
	return stats
}

// Mount mounts the cache on the folder mnt, and returns that folder's path.
func (w *Workspace) Mount(flags ...string) string {
	w.T.Helper()
	testenv.FUSE(w.T)
	dir := w.Path("mnt")
	w.Run(append([]string{"mount", w.Cache, dir}, flags...)...)
	return dir
}
