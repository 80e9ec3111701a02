package jar

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"unicode/utf8"
)

// WalkFolder visits, in sorted order and by its name below dir, each file and folder that a class
// loader can find there. It follows symbolic links. It leaves out what java cannot load from a
// folder or accept in a jar: broken links, sockets, pipes, devices and names that are not UTF-8;
// and links back to a parent.
func WalkFolder(dir string, visit func(name string, info fs.FileInfo) error) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	w := walker{root: dir, visit: visit}
	return w.folder("", []fs.FileInfo{info})
}

type walker struct {
	root    string
	visit   func(string, fs.FileInfo) error
	entries int
}

// folder walks what is in the folder at prefix. Parents holds it and the folders above it.
func (w *walker) folder(prefix string, parents []fs.FileInfo) error {
	children, err := os.ReadDir(w.root + "/" + prefix)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := w.child(prefix+child.Name(), parents); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) child(name string, parents []fs.FileInfo) error {
	path := w.root + "/" + name
	info, err := os.Stat(path)
	switch {
	case !utf8.ValidString(name), errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return err
	case !info.IsDir() && !info.Mode().IsRegular(),
		slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	case w.entries == MaxEntries:
		return fmt.Errorf("%s: %w: more than %d files", w.root, ErrLimit, MaxEntries)
	case info.Size() > MaxEntrySize:
		return fmt.Errorf("%s: %w: larger than %d GiB", path, ErrLimit, MaxEntrySize>>30)
	}
	w.entries++
	if err := w.visit(name, info); err != nil || !info.IsDir() {
		return err
	}
	return w.folder(name+"/", append(parents, info))
}
