// Package mount_test tests the real binary on real mounts.
package mount_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/integration/rig"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// A world is a rig with a mount point.
type world struct {
	*rig.World
	mnt string
}

// newWorld returns a world in which nothing is mounted yet.
func newWorld(t *testing.T) world {
	t.Helper()
	testenv.FUSE(t)
	t.Parallel()
	w := rig.New(t)
	return world{w, w.Path("mnt")}
}

// mounted returns a world that serves these entries as the classpath "app".
func mounted(t *testing.T, entries ...jartest.Entry) world {
	t.Helper()
	w := newWorld(t)
	w.add("app", entries...)
	w.Mount()
	return w
}

func (w world) with(env ...string) world { return world{w.With(env...), w.mnt} }

// save writes NAME.jar, as a build does: by rename.
func (w world) save(name string, entries ...jartest.Entry) string {
	w.T.Helper()
	path := w.Path(name + ".jar")
	w.check(os.Rename(jartest.Save(w.T, path+".new", jartest.Build(w.T, entries...)), path))
	return path
}

func (w world) add(name string, entries ...jartest.Entry) {
	w.T.Helper()
	w.Run("add", w.Cache, w.save(name, entries...))
}

func (w world) check(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

func (w world) expect(what, got, want string) {
	w.T.Helper()
	if got != want {
		w.T.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// refused checks for exit 1 and one line that holds cause.
func (w world) refused(r rig.Result, cause string) {
	w.T.Helper()
	if r.Code != 1 || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, cause) {
		w.T.Errorf("got %+v, want exit 1 and one line with %q", r, cause)
	}
}

// at returns a path on the mount. An absolute one is left as it is.
func (w world) at(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return w.mnt + "/" + path
}

func (w world) read(path string) string {
	w.T.Helper()
	content, err := os.ReadFile(w.at(path))
	w.check(err)
	return string(content)
}

// list returns the names in a folder, joined by spaces.
func (w world) list(path string) string {
	w.T.Helper()
	entries, err := os.ReadDir(w.at(path))
	w.check(err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return strings.Join(names, " ")
}

// only returns the one path that matches pattern.
func (w world) only(pattern string) string {
	w.T.Helper()
	paths, err := filepath.Glob(w.at(pattern))
	if err != nil || len(paths) != 1 {
		w.T.Fatalf("%s matches %q, %v", pattern, paths, err)
	}
	return paths[0]
}

func (w world) resolve(path string) string {
	w.T.Helper()
	resolved, err := filepath.EvalSymlinks(w.at(path))
	w.check(err)
	return resolved
}

func (w world) exists(path string) bool {
	_, err := os.Stat(w.at(path))
	return err == nil
}

func (w world) xattr(path, name string) string {
	w.T.Helper()
	value := make([]byte, 4096)
	n, err := unix.Getxattr(w.at(path), "user.classfs."+name, value)
	if err != nil {
		w.T.Fatalf("%s of %s: %v", name, path, err)
	}
	return string(value[:n])
}

// tool runs a program that must succeed without complaint, and returns its output.
func (w world) tool(program string, args ...string) string {
	w.T.Helper()
	r := w.Exec(w.Command(program, args...))
	if r.Code != 0 || r.Stderr != "" {
		w.T.Fatalf("%s %q: %+v", program, args, r)
	}
	return r.Stdout
}

// partners returns the mount's processes of one role: "server" or "keeper".
func (w world) partners(role string) []procs.Process {
	return slices.DeleteFunc(w.Helpers(), func(p procs.Process) bool { return p.Args[2] != role })
}

// partner waits until there is just one process of this role, other than the one that was.
func (w world) partner(role string, was ...procs.Process) procs.Process {
	w.T.Helper()
	var found []procs.Process
	w.Await("a "+role, func() bool {
		found = w.partners(role)
		return len(found) == 1 && (len(was) == 0 || was[0].PID != found[0].PID)
	})
	return found[0]
}

func (w world) signal(signal syscall.Signal, to ...procs.Process) {
	w.T.Helper()
	for _, p := range to {
		w.check(syscall.Kill(p.PID, signal))
	}
}

// freeze returns once no thread of p runs.
func (w world) freeze(p procs.Process) {
	w.T.Helper()
	w.signal(syscall.SIGSTOP, p)
	w.Await("the process to stop", func() bool {
		threads, _ := os.ReadDir(p.Path("task"))
		return !slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
			return !strings.Contains(string(p.Read("task/"+thread.Name()+"/stat")), ") T ")
		})
	})
}

// replies returns how much the server writes to the kernel while work runs.
func (w world) replies(work func()) int {
	w.T.Helper()
	server := w.partner("server")
	writes := func() int {
		n, err := strconv.Atoi(string(regexp.MustCompile(`syscw: (\d+)`).FindSubmatch(server.Read("io"))[1]))
		w.check(err)
		return n
	}
	before := writes()
	work()
	return writes() - before
}

// dropPages takes a file's pages out of memory, unless they are mapped.
func (w world) dropPages(path string) {
	w.T.Helper()
	f, err := os.Open(w.at(path))
	w.check(err)
	defer f.Close()
	w.check(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// inMemory reports whether the page of a file at offset is in the page cache.
func (w world) inMemory(path string, offset int64) bool {
	w.T.Helper()
	f, err := os.Open(w.at(path))
	w.check(err)
	defer f.Close()
	page, err := unix.Mmap(int(f.Fd()), offset, 1, unix.PROT_READ, unix.MAP_SHARED)
	w.check(err)
	var state byte
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&page[0])), 1, uintptr(unsafe.Pointer(&state)))
	if w.check(unix.Munmap(page)); errno != 0 {
		w.T.Fatal(errno)
	}
	return state&1 != 0
}
