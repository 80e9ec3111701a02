// Package lifecycle tests the real binary from the outside: its command line,
// the processes that it becomes and starts, and a cache that meets kills,
// damage, limits and other users.
package lifecycle

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/integration/rig"
	"classfs/integration/testenv"
)

// A world runs JDK 17. It builds archives only when told to: a builder in the
// background would starve beside the other tests.
type world struct{ *rig.World }

func newWorld(t *testing.T) world {
	t.Helper()
	return world{rig.New(t).With("CLASSFS_VM="+testenv.JDK(t, 17), "CLASSFS_BUILD=off")}
}

// parallelWorld is newWorld for a test that runs beside others.
func parallelWorld(t *testing.T) world {
	t.Helper()
	t.Parallel()
	return newWorld(t)
}

// eachWay runs a test on plain copies and on a mount.
func eachWay(t *testing.T, test func(t *testing.T, w world, root string)) {
	t.Parallel()
	t.Run("plain copies", func(t *testing.T) {
		w := parallelWorld(t)
		test(t, w, w.sidecar())
	})
	t.Run("mounted", func(t *testing.T) {
		w := parallelWorld(t)
		test(t, w, w.Mount())
	})
}

// step runs a subtest in the same world.
func (w world) step(name string, test func(t *testing.T, w world)) {
	w.T.(*testing.T).Run(name, func(t *testing.T) {
		inner := w.with()
		inner.T = t
		test(t, inner)
	})
}

func (w world) with(env ...string) world { return world{w.With(env...)} }

func (w world) without(names ...string) world {
	w = w.with()
	w.Env = slices.DeleteFunc(w.Env, func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(names, name)
	})
	return w
}

func (w world) withCache(path string) world {
	w = w.with("CLASSFS_CACHE=" + path)
	w.Cache = path
	return w
}

func (w world) withBuilder() world { return w.without("CLASSFS_BUILD") }

// through returns the world in which classfs is started by a line of shell,
// such as "umask 0; exec".
func (w world) through(prefix string) world {
	script := fmt.Sprintf("#!/bin/sh\n%s '%s' \"$@\"\n", prefix, w.Binary)
	w = w.with()
	w.Binary = w.program(fmt.Sprintf("through-%.4x", sha256.Sum256([]byte(script))), script)
	return w
}

// program writes an executable file, and returns its path.
func (w world) program(name, content string) string {
	w.T.Helper()
	// A child forked now would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	w.must(os.Chmod(w.write(name, content), 0o755))
	return w.Path(name)
}

func (w world) sidecar() string { return w.Cache + ".d" }

func (w world) java() string { return filepath.Join(testenv.JDK(w.T, 17), "bin", "java") }

func (w world) must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// write replaces a file in the world by rename, and returns its path.
func (w world) write(name, content string) string {
	w.T.Helper()
	path := w.Path(name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path+".new", []byte(content), 0o644))
	w.must(os.Rename(path+".new", path))
	return path
}

func (w world) read(path string) string {
	w.T.Helper()
	content, err := os.ReadFile(path)
	w.must(err)
	return string(content)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// files returns what lies at and below dir, less what vanishes meanwhile.
func files(dir string) map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			all[path] = info
		}
		return nil
	})
	return all
}

// unchanged checks that nothing below dir is written during do.
func (w world) unchanged(dir string, do func()) {
	w.T.Helper()
	describe := func() map[string]string {
		all := map[string]string{}
		for path, info := range files(dir) {
			all[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return all
	}
	before := describe()
	do()
	if diff := cmp.Diff(before, describe()); diff != "" {
		w.T.Errorf("%s was written to (-before +after):\n%s", dir, diff)
	}
}

// used returns the size of the cache with all that lies beside it.
func (w world) used() (size int64) {
	for _, info := range files(filepath.Dir(w.Cache)) {
		if info.Mode().IsRegular() {
			size += info.Size()
		}
	}
	return size
}

// wantText checks that text matches each of the patterns.
func (w world) wantText(text string, patterns ...string) {
	w.T.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			w.T.Errorf("no match for %q in:\n%s", pattern, text)
		}
	}
}

// wantFailure checks for exit code 1, and one line that holds all of words.
func (w world) wantFailure(r rig.Result, words ...string) {
	w.T.Helper()
	lacks := func(word string) bool { return !strings.Contains(r.Stderr, word) }
	if r.Code != 1 || !strings.HasPrefix(r.Stderr, "classfs: ") || strings.Count(r.Stderr, "\n") != 1 || slices.ContainsFunc(words, lacks) {
		w.T.Errorf("got %+v, want exit 1 and one line with %q", r, words)
	}
}

func (w world) wantClasspaths(want ...string) {
	w.T.Helper()
	if got := w.classpaths(); !slices.Equal(got, want) {
		w.T.Errorf("the cache holds the classpaths %q, want %q", got, want)
	}
}

func (w world) classpaths() (names []string) {
	w.T.Helper()
	for _, p := range w.Stats("--classpaths").ClasspathList {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return names
}

func (w world) wantArchives(want int64) {
	w.T.Helper()
	if got := w.Stats().AOTArchives; got != want {
		w.T.Errorf("the cache holds %d archives, want %d", got, want)
	}
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can make namespaces and act as other users")
	}
}
