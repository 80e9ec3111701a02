// Package procs finds out which files running processes use, so that classfs removes none of them.
package procs

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A Process is another process that this user can see.
type Process struct {
	PID  int
	Args []string
}

// All returns the other processes.
func All() []Process {
	entries, _ := os.ReadDir("/proc")
	var all []Process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() {
			p := Process{PID: pid}
			p.Args = strings.Split(strings.TrimSuffix(string(p.Read("cmdline")), "\x00"), "\x00")
			all = append(all, p)
		}
	}
	return all
}

// Path returns the path of one of the process's files in /proc.
func (p Process) Path(name string) string { return fmt.Sprintf("/proc/%d/%s", p.PID, name) }

// Read returns a file of the process in /proc, or nil if the process has ended or may not be inspected.
func (p Process) Read(name string) []byte {
	b, _ := os.ReadFile(p.Path(name))
	return b
}

func (p Process) String() string {
	return fmt.Sprintf("%s (pid %d)", bytes.TrimSpace(p.Read("comm")), p.PID)
}

// OpenPaths returns the paths that the process has open or mapped, and its working folder.
func (p Process) OpenPaths() []string {
	links := []string{"cwd"}
	descriptors, _ := os.ReadDir(p.Path("fd"))
	for _, fd := range descriptors {
		links = append(links, "fd/"+fd.Name())
	}
	var paths []string
	for _, link := range links {
		if target, err := os.Readlink(p.Path(link)); err == nil {
			paths = append(paths, target)
		}
	}
	for line := range strings.Lines(string(p.Read("maps"))) {
		if i := strings.IndexByte(line, '/'); i >= 0 {
			paths = append(paths, strings.TrimSuffix(line[i:], "\n"))
		}
	}
	return slices.Compact(paths)
}

// IsJVM reports whether a process that holds these paths is a JVM, or is about to be.
func (p Process) IsJVM(held []string) bool {
	return strings.HasSuffix(p.Args[0], "/bin/java") ||
		slices.ContainsFunc(held, func(path string) bool { return strings.Contains(path, "/libjvm.so") })
}

// Named returns the paths below dir that the process's arguments mention, relative to dir. They count as used
// because a JVM opens the files of its class path only when it needs them.
func (p Process) Named(dir string) []string {
	var below []string
	for _, arg := range p.Args {
		for _, rest := range strings.Split(arg, dir+"/")[1:] {
			path, _, _ := strings.Cut(rest, ":")
			below = append(below, path)
		}
	}
	return below
}

// Below returns those of paths that are dir or lie in it, relative to dir.
func Below(dir string, paths []string) []string {
	var below []string
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path+"/", dir+"/"); ok {
			below = append(below, strings.TrimSuffix(rest, "/"))
		}
	}
	return below
}

// HasEnded reports whether a process has closed its files and ports.
// A zombie still holds them until its last other thread has ended.
func HasEnded(pid int) bool {
	status := Process{PID: pid}.Read("status")
	return len(status) == 0 || bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
}
