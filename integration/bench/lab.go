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

// A lab is where programs run: a scratch folder, and whatever must be undone at the end.
type lab struct {
	root   string // the repository's top folder
	binary string
	dir    string
	shelf  string   // holds what is prepared; it may outlast the lab
	cpus   cpuLimit // of the table being measured
	caches digests[*cache]
	names  atomic.Int64

	mu      sync.Mutex
	closers []func() error
}

// newLab also makes this process, and so all that it starts, the given user's.
func newLab(binary, keep string, user int) (l *lab, err error) {
	l = new(lab)
	if l.root, err = os.Getwd(); err != nil {
		return nil, err
	}
	if l.binary, err = realPath(binary); err != nil {
		return nil, err
	}
	if keep != "" {
		keep = filepath.Join(keep, strconv.Itoa(user))
		if err := errors.Join(os.MkdirAll(keep, 0o755), os.Chown(keep, user, -1)); err != nil {
			return nil, err
		}
		if l.shelf, err = realPath(keep); err != nil {
			return nil, err
		}
	}
	if user != os.Getuid() {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(user), syscall.Setuid(user)); err != nil {
			return nil, fmt.Errorf("becoming user %d: %w", user, err)
		}
	}
	if l.dir, err = os.MkdirTemp("", "classfs-bench-"); err != nil {
		return nil, err
	}
	l.dir, err = realPath(l.dir)
	if keep == "" {
		l.shelf = l.dir
	}
	return l, err
}

// realPath returns path as the kernel shows it.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// newPath returns a path in the lab that was never used.
func (l *lab) newPath(name string) string {
	return filepath.Join(l.dir, fmt.Sprint(l.names.Add(1), "-", name))
}

// folderFor makes the folder for what is prepared from an app, a JDK and more
// files. It is another one as soon as any of them changes.
func (l *lab) folderFor(name string, j jdk, a app, more ...string) (string, error) {
	hash := xxhash.New()
	for _, path := range append(more, l.jar(a), filepath.Join(j.home, "release")) {
		if err := copyFile(hash, path); err != nil {
			return "", err
		}
	}
	parent := l.shelf
	if filepath.IsAbs(a.jar) { // it was generated, and goes with the lab
		parent = l.dir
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
func (l *lab) jar(a app) string {
	if filepath.IsAbs(a.jar) {
		return a.jar
	}
	return filepath.Join(l.root, "build", "apps", a.jar)
}

// quiesce writes dirty pages out, so that the kernel will not do it beside a timed run.
func (l *lab) quiesce() error {
	for _, dir := range []string{l.dir, l.shelf} {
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

func (l *lab) onClose(f func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closers = append(l.closers, f)
}

func (l *lab) close() error {
	var errs []error
	for _, f := range slices.Backward(l.closers) {
		errs = append(errs, f())
	}
	return errors.Join(append(errs, removeTree(l.dir))...)
}

// removeTree is os.RemoveAll for a tree that may hold read-only folders.
func removeTree(dir string) error {
	// What this leaves undone, RemoveAll reports.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o700)
	})
	return os.RemoveAll(dir)
}
