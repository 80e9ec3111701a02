package mount_test

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"classfs/cache/procs"
)

// daemons returns the mount's processes of one role: "server" or "keeper".
func (w mountPoint) daemons(role string) []procs.Process {
	return slices.DeleteFunc(w.Daemons(), func(p procs.Process) bool { return p.Args[2] != role })
}

// daemon waits until there is just one process of this role, other than the one that was.
func (w mountPoint) daemon(role string, was ...procs.Process) procs.Process {
	w.T.Helper()
	var found []procs.Process
	w.Await("a "+role, func() bool {
		found = w.daemons(role)
		return len(found) == 1 && (len(was) == 0 || was[0].PID != found[0].PID)
	})
	return found[0]
}

func (w mountPoint) signal(signal syscall.Signal, to ...procs.Process) {
	w.T.Helper()
	for _, p := range to {
		w.Must(syscall.Kill(p.PID, signal))
	}
}

// freeze returns once no thread of p runs.
func (w mountPoint) freeze(p procs.Process) {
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
func (w mountPoint) replies(work func()) int {
	w.T.Helper()
	server := w.daemon("server")
	writes := func() int {
		n, err := strconv.Atoi(string(regexp.MustCompile(`syscw: (\d+)`).FindSubmatch(server.Read("io"))[1]))
		w.Must(err)
		return n
	}
	before := writes()
	work()
	return writes() - before
}
