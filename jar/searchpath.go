package jar

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxListed bounds the elements that manifests add. Links to folders can make them countless.
const maxListed = 1 << 16

// Kind says what a class loader finds at an [Element].
type Kind int

// These are the kinds of element.
const (
	Jar Kind = iota
	Folder
	Missing
	Unreadable // The file exists, but java skips it.
)

func (k Kind) String() string { return [...]string{"jar", "folder", "missing", "unreadable"}[k] }

// Element is one place that a class loader searches.
type Element struct {
	Path   string // Path is absolute, and has its links resolved unless Listed is set.
	Kind   Kind
	Root   int  // Root is the index of the class path entry that led here.
	Listed bool // Listed says that it came from a manifest's Class-Path.
}

// SearchPath returns what the application class loader searches, and in which order, given these
// class path entries. What a jar's Class-Path lists comes right after it, and nothing comes twice.
// An empty entry is the working folder; wildcards must be expanded already.
// It reads the central directory of every jar.
func SearchPath(paths []string) ([]Element, error) {
	s := search{seen: map[location]bool{}}
	for root, path := range paths {
		path, err := canonical(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err := s.visit(location{path: path, folder: err == nil && info.IsDir()}, root, false); err != nil {
			return nil, err
		}
	}
	return s.elements, nil
}

// canonical works like java.io.File.getCanonicalPath. It removes ".." textually only if the path is broken.
func canonical(path string) (string, error) {
	if !filepath.IsAbs(path) {
		cwd, err := syscall.Getwd()
		if err != nil {
			return "", fmt.Errorf("find the working folder: %w", err)
		}
		path = cwd + "/" + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	return filepath.Clean(path), nil
}

type search struct {
	elements []Element
	seen     map[location]bool
	listed   int
}

func (s *search) visit(at location, root int, listed bool) error {
	if s.seen[at] {
		return nil
	}
	s.seen[at] = true
	kind, next, err := inspect(at)
	if err != nil {
		return fmt.Errorf("%s: %w", at.path, err)
	}
	if listed {
		if s.listed++; s.listed > maxListed {
			return fmt.Errorf("%s: %w: manifests list more than %d files", at.path, ErrLimit, maxListed)
		}
	}
	s.elements = append(s.elements, Element{Path: at.path, Kind: kind, Root: root, Listed: listed})
	for _, at := range next {
		if err := s.visit(at, root, true); err != nil {
			return err
		}
	}
	return nil
}

// inspect says what is at a location and what its manifest lists.
// It fails only for a jar beyond our limits, which java may well read.
func inspect(at location) (Kind, []location, error) {
	info, err := os.Stat(at.path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return Missing, nil, nil
	case err == nil && at.folder && info.IsDir():
		return Folder, nil, nil
	case err != nil, at.folder, !info.Mode().IsRegular():
		return Unreadable, nil, nil //nolint:nilerr // java skips what it cannot read
	}
	next, err := readClassPath(at.path, info.Size())
	switch {
	case err == nil:
		return Jar, next, nil
	case errors.Is(err, ErrLimit):
		return Unreadable, nil, err
	default:
		return Unreadable, nil, nil
	}
}

func readClassPath(path string, size int64) ([]location, error) {
	r, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	f, err := Open(r, size)
	if err != nil {
		return nil, err
	}
	// The JDK parses a manifest here only if it has these words, so only then does a fault hide the jar.
	text, err := f.manifestText()
	if err != nil || !bytes.Contains(bytes.ToLower(text), []byte("class-path: ")) {
		return nil, err
	}
	m, err := parseManifest(text)
	if err != nil {
		return nil, err
	}
	var listed []location
	for _, ref := range strings.FieldsFunc(m.Get("Class-Path"), func(r rune) bool { return r == ' ' || r == '\t' || r == '\f' }) {
		at, err := resolve(path, ref)
		if err != nil {
			return nil, err
		}
		if at.path != "" {
			listed = append(listed, at)
		}
	}
	return listed, nil
}
