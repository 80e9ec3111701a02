package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

// A workspace is the temporary folder in which programs run, with the clean-ups to do at the end.
type workspace struct {
	root        string // the repository's top folder
	binary      string
	dir         string
	preparedDir string   // holds archives and warm caches, and stays if --keep names it
	cpus        cpuLimit // applies to the table that is being measured
	caches      onceMap[*cache]
	names       atomic.Int64

	mu      sync.Mutex
	closers []func() error
}

// newWorkspace also switches this process, and so all that it starts, to the given user.
func newWorkspace(binary, keep string, user int) (ws *workspace, err error) {
	ws = new(workspace)
	if ws.root, err = os.Getwd(); err != nil {
		return nil, err
	}
	if ws.binary, err = realPath(binary); err != nil {
		return nil, err
	}
	if keep != "" {
		keep = filepath.Join(keep, strconv.Itoa(user))
		if err := errors.Join(os.MkdirAll(keep, 0o755), os.Chown(keep, user, -1)); err != nil {
			return nil, err
		}
		if ws.preparedDir, err = realPath(keep); err != nil {
			return nil, err
		}
	}
	if user != os.Getuid() {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(user), syscall.Setuid(user)); err != nil {
			return nil, fmt.Errorf("becoming user %d: %w", user, err)
		}
	}
	if ws.dir, err = os.MkdirTemp("", "classfs-bench-"); err != nil {
		return nil, err
	}
	ws.dir, err = realPath(ws.dir)
	if keep == "" {
		ws.preparedDir = ws.dir
	}
	return ws, err
}

// realPath returns path as the kernel shows it.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// newPath returns a path in the workspace that was never used.
func (ws *workspace) newPath(name string) string {
	return filepath.Join(ws.dir, fmt.Sprint(ws.names.Add(1), "-", name))
}

// preparedFolder makes the folder for what is prepared from an app, a JDK and more
// files. Its name changes whenever one of them does.
func (ws *workspace) preparedFolder(name string, j jdk, a app, more ...string) (string, error) {
	hash := xxhash.New()
	for _, path := range append(more, ws.jar(a), filepath.Join(j.home, "release")) {
		if err := copyFile(hash, path); err != nil {
			return "", err
		}
	}
	parent := ws.preparedDir
	if filepath.IsAbs(a.jar) { // A generated jar is deleted with the workspace.
		parent = ws.dir
	}
	dir := filepath.Join(parent, fmt.Sprintf("%s-%d-%s-%08x", a.name, j.feature, name, uint32(hash.Sum64())))
	return dir, os.MkdirAll(dir, 0o700)
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

// jar returns the absolute path of an app's jar.
func (ws *workspace) jar(a app) string {
	if filepath.IsAbs(a.jar) {
		return a.jar
	}
	return filepath.Join(ws.root, "build", "apps", a.jar)
}

// syncDisk writes dirty pages out, so that the kernel will not do it beside a timed run.
func (ws *workspace) syncDisk() error {
	for _, dir := range []string{ws.dir, ws.preparedDir} {
		f, err := os.Open(dir)
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Syncfs(int(f.Fd())), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (ws *workspace) onClose(f func() error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.closers = append(ws.closers, f)
}

func (ws *workspace) close() error {
	var errs []error
	for _, f := range slices.Backward(ws.closers) {
		errs = append(errs, f())
	}
	return errors.Join(append(errs, removeTree(ws.dir))...)
}

// removeTree is os.RemoveAll for a tree that may hold read-only folders.
func removeTree(dir string) error {
	// RemoveAll reports whatever fails here.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o700)
	})
	return os.RemoveAll(dir)
}
