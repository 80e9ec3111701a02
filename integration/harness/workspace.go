// Package harness runs the real classfs binary for end-to-end tests. Each test gets a
// [Workspace]: a temporary folder with a cache, in which it runs commands and checks results.
//
//	w := harness.Parallel(t).WithJDK(17)
//	app := w.Deploy(harness.FatApp)
//	w.WantNoHit(app)
//	w.Run("wait")
//	w.WantHit(app)
//
// Package testenv finds the JDKs and tools. It is separate because unit tests need it too,
// and the packages that the harness imports could not import the harness.
package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"classfs/cache/mounts"
	"classfs/cache/procs"
	"classfs/integration/testenv"
)

// A Workspace is a folder with a cache of its own, and the environment that points classfs at it.
// Its methods that return a Workspace return a changed copy, which shares the folder.
type Workspace struct {
	T      testing.TB
	Dir    string // the working folder of all commands
	Cache  string
	Binary string
	JDK    string // the home that WithJDK chose
	Env    []string
}

// New returns a workspace that is removed, with its mounts and daemons, when the test ends.
// Only `classfs wait` builds archives there, so that each launch has one right outcome.
func New(t testing.TB) *Workspace {
	t.Helper()
	if !hasTier(t.Name()) {
		In(t, Base)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	w := &Workspace{T: t, Dir: dir, Binary: builtBinary(t)}
	t.Cleanup(w.clean)
	return w.With("PATH="+os.Getenv("PATH"), "LANG=C.UTF-8", "HOME="+dir, "CLASSFS_BUILD=off").WithCache(w.Path("cache", "test.cfs"))
}

// Parallel marks the test as parallel, and returns a new workspace.
func Parallel(t *testing.T) *Workspace {
	t.Helper()
	t.Parallel()
	return New(t)
}

// With adds variables, such as "CLASSFS_MOUNT=off".
func (w *Workspace) With(env ...string) *Workspace {
	other := *w
	other.Env = slices.Concat(w.Env, env)
	return &other
}

// Without removes the variables with these names.
func (w *Workspace) Without(names ...string) *Workspace {
	w = w.With()
	w.Env = slices.DeleteFunc(w.Env, func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(names, name)
	})
	return w
}

// WithJDK makes classfs run the JDK of a feature release, such as 17.
func (w *Workspace) WithJDK(feature int) *Workspace {
	w.T.Helper()
	return w.WithJDKAt(testenv.JDK(w.T, feature))
}

// WithJDKAt makes classfs run the JDK at home.
func (w *Workspace) WithJDKAt(home string) *Workspace {
	w = w.With("CLASSFS_VM=" + home)
	w.JDK = home
	return w
}

// WithCache makes classfs use the cache at path.
func (w *Workspace) WithCache(path string) *Workspace {
	w = w.With("CLASSFS_CACHE=" + path)
	w.Cache = path
	return w
}

// WithBuilder lets launches start the background builder, as they do for users.
func (w *Workspace) WithBuilder() *Workspace { return w.Without("CLASSFS_BUILD") }

// WithWrapper starts classfs through a line of shell, such as "umask 0; exec".
func (w *Workspace) WithWrapper(prefix string) *Workspace {
	script := fmt.Sprintf("#!/bin/sh\n%s '%s' \"$@\"\n", prefix, w.Binary)
	w = w.With()
	w.Binary = w.WriteExecutable(fmt.Sprintf("wrapper-%.4x", sha256.Sum256([]byte(script))), script)
	return w
}

// WithOwnBinary copies classfs into the workspace, and lets every user enter that and run it.
func (w *Workspace) WithOwnBinary() *Workspace {
	w.T.Helper()
	w = w.With()
	w.Must(os.Chmod(filepath.Dir(w.Dir), 0o755))
	w.Must(os.Chmod(w.Dir, 0o755))
	w.Binary = w.WriteExecutable("classfs", w.Read(w.Binary))
	return w
}

// Java returns the path of the chosen JDK's java.
func (w *Workspace) Java() string { return filepath.Join(w.JDK, "bin", "java") }

// Sidecar returns the path of the folder CACHE.d.
func (w *Workspace) Sidecar() string { return w.Cache + ".d" }

// Daemons returns the servers, watchdogs and builders of the workspace's caches.
// Each has its role and its cache among its Args.
func (w *Workspace) Daemons() []procs.Process {
	return slices.DeleteFunc(procs.All(), func(p procs.Process) bool {
		return p.Args[0] != "classfs" || len(p.Named(w.Dir)) == 0
	})
}

// AwaitNoDaemons waits until they have all ended.
func (w *Workspace) AwaitNoDaemons() {
	w.T.Helper()
	w.Await("the daemons to end", func() bool { return len(w.Daemons()) == 0 })
}

func (w *Workspace) clean() {
	all, _ := mounts.All()
	for _, m := range all {
		if strings.HasPrefix(m.Dir, w.Dir+"/") && syscall.Unmount(m.Dir, syscall.MNT_DETACH) != nil {
			if err := exec.Command("fusermount3", "-uz", m.Dir).Run(); err != nil {
				w.T.Errorf("unmounting %s: %v", m.Dir, err)
			}
		}
	}
	// All are stopped before any is killed, or a server and its watchdog would restart each other.
	for daemons := w.Daemons(); len(daemons) > 0; daemons = w.Daemons() {
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range daemons {
				_ = syscall.Kill(p.PID, signal) // It may have ended.
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}
