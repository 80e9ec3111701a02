// Package rig runs the real classfs binary for tests, each in a world of its own.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"classfs/cache/mounts"
	"classfs/cache/procs"
	"classfs/cache/report"
	"classfs/integration/testenv"
)

// A World is a folder with a cache of its own, and an environment that leads there.
type World struct {
	T      testing.TB
	Dir    string // the working folder of all commands
	Cache  string
	Binary string
	Env    []string
}

// Under nohup these are ignored, and a child would inherit that. One that is caught is reset for it.
func init() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

// New returns a world that is cleared away, with its mounts and processes, when the test ends.
func New(t testing.TB) *World {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &World{T: t, Dir: dir, Cache: filepath.Join(dir, "cache", "test.cfs"), Binary: testenv.Binary(t)}
	w.Env = []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + dir, "CLASSFS_CACHE=" + w.Cache}
	t.Cleanup(w.clear)
	return w
}

// With returns the same world with more variables, such as "CLASSFS_BUILD=off".
func (w *World) With(env ...string) *World {
	other := *w
	other.Env = slices.Concat(w.Env, env)
	return &other
}

// Path returns the path of something in the world's folder.
func (w *World) Path(elem ...string) string { return filepath.Join(w.Dir, filepath.Join(elem...)) }

// Command returns a command that runs any program in the world.
func (w *World) Command(program string, args ...string) *exec.Cmd {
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

var perfDataClash = regexp.MustCompile(`(?m)^.*Cannot use file /tmp/hsperfdata_.* locked by another process.*\n`)

// Steady returns output without the warning that any JVM prints now and then
// when another, starting at the same moment, has locked its file in /tmp.
func Steady(output string) string { return perfDataClash.ReplaceAllString(output, "") }

// Exec runs cmd to its end.
func (w *World) Exec(cmd *exec.Cmd) Result {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.T.Fatalf("%s: %v", cmd, err)
	}
	return Result{Steady(stdout.String()), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Try runs classfs.
func (w *World) Try(args ...string) Result {
	w.T.Helper()
	return w.Exec(w.Command(w.Binary, args...))
}

// Run runs classfs, which must succeed, and returns its standard output.
func (w *World) Run(args ...string) string {
	w.T.Helper()
	r := w.Try(args...)
	if r.Code != 0 {
		w.T.Fatalf("classfs %s: exit %d\n%s%s", strings.Join(args, " "), r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// Stats returns what `classfs stats --json` says.
func (w *World) Stats(flags ...string) report.Stats {
	w.T.Helper()
	var stats report.Stats
	if err := json.Unmarshal([]byte(w.Run(append([]string{"stats", "--json"}, flags...)...)), &stats); err != nil {
		w.T.Fatal(err)
	}
	return stats
}

// Mount mounts the cache and returns where.
func (w *World) Mount(flags ...string) string {
	w.T.Helper()
	testenv.FUSE(w.T)
	dir := w.Path("mnt")
	w.Run(append([]string{"mount", w.Cache, dir}, flags...)...)
	return dir
}

// Await polls until done reports true.
func (w *World) Await(what string, done func() bool) {
	w.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.T.Fatalf("timed out waiting for %s", what)
		}
	}
}

// Helpers returns the servers, keepers and builders of caches in the world.
// Each has its role and its cache among its Args.
func (w *World) Helpers() []procs.Process {
	return slices.DeleteFunc(procs.All(), func(p procs.Process) bool {
		return p.Args[0] != "classfs" || len(p.Named(w.Dir)) == 0
	})
}

func (w *World) clear() {
	all, _ := mounts.All()
	for _, m := range all {
		if strings.HasPrefix(m.Dir, w.Dir+"/") && syscall.Unmount(m.Dir, syscall.MNT_DETACH) != nil {
			if err := exec.Command("fusermount3", "-uz", m.Dir).Run(); err != nil {
				w.T.Errorf("unmounting %s: %v", m.Dir, err)
			}
		}
	}
	// All are stopped before any is killed, or a partner would start it again.
	for helpers := w.Helpers(); len(helpers) > 0; helpers = w.Helpers() {
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range helpers {
				_ = syscall.Kill(p.PID, signal) // it may have ended
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}
