package trace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

// files is what a process has done with paths.
type files struct {
	seen    map[view]snapstore.Input // content as it first saw it, the rest as it last did
	made    map[string]bool
	changed map[string]bool
	logs    map[string]bool // those that it appends to
}

type view struct {
	path   string
	aspect snapstore.Aspect
}

func newFiles() files {
	return files{seen: map[view]snapstore.Input{}, made: map[string]bool{}, changed: map[string]bool{}, logs: map[string]bool{}}
}

// isIgnored recognises what the kernel or the C library keeps current by itself,
// and the loader's index: the libraries are inputs in their own right.
func isIgnored(path string) bool {
	switch path {
	case "/proc", "/sys", "/dev", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/ld.so.cache":
		return true
	}
	return strings.HasPrefix(path, "/tmp/.java_pid") // the socket that jcmd has a JVM make
}

// isSharedMemory recognises the one folder in /dev that holds ordinary files, often secrets.
func isSharedMemory(path string) bool { return path == "/dev/shm" }

func (f files) isMade(path string) bool { return f.made[path] }

// within reports whether path, or a folder above it, is such a one.
func within(path string, such func(string) bool) bool {
	for path = filepath.Clean(path); len(path) > 1; path = filepath.Dir(path) {
		if such(path) {
			return true
		}
	}
	return false
}

func (f files) look(path string, aspect snapstore.Aspect) {
	// The JDK lists the temporary folder for entropy.
	if within(path, isIgnored) && !within(path, isSharedMemory) || aspect == snapstore.Listing && path == "/tmp" {
		return
	}
	if _, read := f.seen[view{path, aspect}]; read && aspect == snapstore.Content {
		return // it may still go by what it read then
	}
	in := snapstore.Observe(path, aspect)
	if aspect == snapstore.Target { // realpath asks this of every name, link or not
		if _, err := os.Readlink(path); err != nil {
			return
		}
	}
	if aspect == snapstore.Content {
		delete(f.seen, view{path, snapstore.Presence}) // it may have been waiting for it to appear
	}
	f.seen[view{path, in.Aspect}] = in
}

func (f files) open(path string, flags int) {
	if flags&unix.O_CREAT != 0 {
		f.create(path)
	}
	if flags&unix.O_ACCMODE != unix.O_RDONLY {
		f.change(path)
	}
	if flags&unix.O_APPEND != 0 {
		f.logs[filepath.Clean(path)] = true
	}
	if flags&unix.O_ACCMODE != unix.O_WRONLY && flags&unix.O_TRUNC == 0 {
		f.look(path, snapstore.Content)
	}
}

func (f files) create(path string) {
	if _, err := os.Lstat(path); err != nil {
		f.made[filepath.Clean(path)] = true
	}
}

func (f files) change(path string) {
	f.create(path)
	f.changed[filepath.Clean(path)] = true
}

// written returns the files that the process has made and filled, and may expect to find again.
func (f files) written() (inputs []snapstore.Input) {
	for path := range f.made {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !f.logs[path] {
			inputs = append(inputs, snapstore.Observe(path, snapstore.Presence))
		}
	}
	return inputs
}

// inputs returns the files as the process saw them, or as it has left them itself.
func (f files) inputs() []snapstore.Input {
	touched := map[string]bool{} // the folders whose listing it may have changed
	for _, paths := range []map[string]bool{f.made, f.changed} {
		for path := range paths {
			touched[filepath.Dir(path)] = true
		}
	}
	inputs := f.written()
	for _, in := range f.seen {
		_, read := f.seen[view{in.Path, snapstore.Content}]
		switch path := filepath.Clean(in.Path); {
		case read && in.Aspect == snapstore.Presence:
		case within(path, f.isMade):
			// What it makes may come and go. But people edit a default configuration, and fill a folder.
			if in = snapstore.Observe(in.Path, in.Aspect); in.Aspect != snapstore.Presence || !f.made[path] {
				in.Own = true
				inputs = append(inputs, in)
			}
		case f.changed[path], in.Aspect == snapstore.Listing && touched[path]:
			inputs = append(inputs, snapstore.Observe(in.Path, in.Aspect))
		default:
			inputs = append(inputs, in)
		}
	}
	slices.SortFunc(inputs, func(a, b snapstore.Input) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Aspect, b.Aspect))
	})
	return inputs
}
