package trace

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/procs"
	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/image"
)

// A files value records what a process has done with paths.
type files struct {
	seen     map[view]snapstore.Input // It holds content as the process first saw it, and the rest as it last did.
	made     map[string]bool
	changed  map[string]bool
	appended map[string]bool
	// read holds the resolved paths of the files that it has read, or would have if they had been there.
	// Opening one is not enough, as the JDK does that to create it or to set its times.
	read     map[string]bool
	readFrom map[int]bool // These open descriptors are entered in read.
	// positioned holds the open descriptors at which it has sought, or written at a position.
	positioned map[int]bool
	// deleted holds the files that it had mapped when it deleted them, by their paths.
	deleted map[string]*os.File
}

type view struct {
	path   string
	aspect snapstore.Aspect
}

func newFiles() files {
	return files{
		seen: map[view]snapstore.Input{}, made: map[string]bool{}, changed: map[string]bool{},
		appended: map[string]bool{}, read: map[string]bool{}, readFrom: map[int]bool{},
		positioned: map[int]bool{}, deleted: map[string]*os.File{},
	}
}

// isIgnored recognises what the kernel or the C library keeps current by itself,
// and the loader's index: the libraries are inputs in their own right.
func isIgnored(path string) bool {
	switch path {
	case "/proc", "/sys", "/dev", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/ld.so.cache":
		return true
	}
	return strings.HasPrefix(path, image.AttachPrefix)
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
		return // It may still go by what it read then.
	}
	in := snapstore.Observe(path, aspect)
	if aspect == snapstore.Target { // realpath asks this of every name, link or not.
		if _, err := os.Readlink(path); err != nil {
			return
		}
	}
	if aspect == snapstore.Content {
		delete(f.seen, view{path, snapstore.Presence}) // It may have been waiting for it to appear.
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
		f.appended[filepath.Clean(path)] = true
	}
	if flags&unix.O_ACCMODE != unix.O_WRONLY && flags&unix.O_TRUNC == 0 {
		if _, err := os.Stat(path); err != nil && flags&unix.O_CREAT == 0 {
			f.read[cache.Resolve(path)] = true
		}
		f.look(path, snapstore.Content)
	}
}

func (f files) create(path string) {
	if _, err := os.Lstat(path); err != nil {
		f.made[filepath.Clean(path)] = true
	}
}

// keepIfMapped opens a file that is about to lose its name, if the process has mapped it.
func (f files) keepIfMapped(thread int, path string) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || !bytes.Contains(procs.Process{PID: thread}.Read("maps"), []byte(" "+path+"\n")) {
		return
	}
	if file, err := os.Open(path); err == nil {
		f.deleted[path] = file
	}
}

func (f files) change(path string) {
	f.create(path)
	f.changed[filepath.Clean(path)] = true
}
