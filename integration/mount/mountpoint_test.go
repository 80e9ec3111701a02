// Package mount_test tests the real binary on real mounts.
package mount_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// A mountPoint is a workspace's folder for the mount. Its own methods take paths relative to that folder.
type mountPoint struct {
	*harness.Workspace
	mnt string
}

// unmounted returns a mount point on which nothing is mounted yet.
func unmounted(t *testing.T) mountPoint {
	t.Helper()
	testenv.FUSE(t)
	w := harness.New(t)
	return mountPoint{w, w.Path("mnt")}
}

// mounted returns a mount point that serves these entries as the classpath "app".
func mounted(t *testing.T, entries ...jartest.Entry) mountPoint {
	t.Helper()
	w := unmounted(t)
	w.add("app", entries...)
	w.Mount()
	return w
}

func (w mountPoint) with(env ...string) mountPoint { return mountPoint{w.With(env...), w.mnt} }

func (w mountPoint) add(name string, entries ...jartest.Entry) {
	w.T.Helper()
	w.Run("add", w.Cache, w.WriteJar(name+".jar", entries...))
}

// at returns a path on the mount. An absolute one is left as it is.
func (w mountPoint) at(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return w.mnt + "/" + path
}

func (w mountPoint) read(path string) string {
	w.T.Helper()
	return w.Read(w.at(path))
}

// list returns the names in a folder, joined by spaces.
func (w mountPoint) list(path string) string {
	w.T.Helper()
	entries, err := os.ReadDir(w.at(path))
	w.Must(err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return strings.Join(names, " ")
}

// only returns the one path that matches pattern.
func (w mountPoint) only(pattern string) string {
	w.T.Helper()
	return w.Only(w.at(pattern))
}

func (w mountPoint) resolve(path string) string {
	w.T.Helper()
	resolved, err := filepath.EvalSymlinks(w.at(path))
	w.Must(err)
	return resolved
}

func (w mountPoint) exists(path string) bool {
	_, err := os.Stat(w.at(path))
	return err == nil
}

func (w mountPoint) xattr(path, name string) string {
	w.T.Helper()
	value := make([]byte, 4096)
	n, err := unix.Getxattr(w.at(path), "user.classfs."+name, value)
	if err != nil {
		w.T.Fatalf("%s of %s: %v", name, path, err)
	}
	return string(value[:n])
}

// tool runs a program that must succeed without complaint, and returns its output.
func (w mountPoint) tool(program string, args ...string) string {
	w.T.Helper()
	return w.QuietOutput(w.Command(program, args...))
}
