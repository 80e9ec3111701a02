package compare

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"classfs/cache/procs"
	"classfs/vmshim/ready"
)

// ProcessTree returns a process and then its descendants, except those that have ended.
func ProcessTree(pid int) []int {
	if HasEnded(pid) {
		return nil
	}
	pids := []int{pid}
	lists, _ := filepath.Glob(procs.Process{PID: pid}.Path("task/*/children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // The thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, ProcessTree(pid)...)
		}
	}
	return pids
}

// HasEnded reports whether a process has closed its files and ports.
// A zombie still holds them until its last other thread has ended.
func HasEnded(pid int) bool {
	status := procs.Process{PID: pid}.Read("status")
	return len(status) == 0 || bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
}

// stopGroup ends a process group and waits for that. Signalling the group reaches
// a JVM whose start script does not pass signals on.
func stopGroup(group int) {
	// A signal fails only if the group has ended.
	_ = syscall.Kill(-group, syscall.SIGTERM)
	kill := time.AfterFunc(ready.StopGrace, func() { _ = syscall.Kill(-group, syscall.SIGKILL) })
	defer kill.Stop()
	isLiveMember := func(p procs.Process) bool {
		id, err := syscall.Getpgid(p.PID)
		return err == nil && id == group && !HasEnded(p.PID)
	}
	for slices.ContainsFunc(procs.All(), isLiveMember) {
		time.Sleep(20 * time.Millisecond)
	}
}
