package compare

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"classfs/cache/procs"
)

// ProcessTree returns a process and then its descendants, except those that have ended.
func ProcessTree(pid int) []int {
	if procs.HasEnded(pid) {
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
