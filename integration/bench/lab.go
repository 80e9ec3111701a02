package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// A lab is the scratch folder of one table, and whatever must be undone after it.
type lab struct {
	root   string // the repository's top folder
	binary string
	cpus   cpuLimit

	dir     string
	names   int
	closers []func() error
}

func newLab(binary string, cpus cpuLimit) (*lab, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "classfs-bench-")
	if err != nil {
		return nil, err
	}
	// Paths are compared with the kernel's, which hold no links.
	dir, err = filepath.EvalSymlinks(dir)
	return &lab{root: root, binary: binary, cpus: cpus, dir: dir}, err
}

// newPath returns a path in the lab that was never used.
func (l *lab) newPath(name string) string {
	l.names++
	return filepath.Join(l.dir, strconv.Itoa(l.names)+"-"+name)
}

// jar returns the absolute path of an app's jar.
func (l *lab) jar(a app) string {
	if filepath.IsAbs(a.jar) {
		return a.jar
	}
	return filepath.Join(l.root, "build", "apps", a.jar)
}

func (l *lab) onClose(f func() error) { l.closers = append(l.closers, f) }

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
