package procs

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Self returns a name for this process that exec keeps and that no later
// process gets: its id and its start time.
func Self() string { return identify(os.Getpid()) }

// Find returns the process that [Self] named, and whether it is still running,
// as far as this PID namespace can tell.
func Find(name string) (p Process, alive bool) {
	digits, _, _ := strings.Cut(name, ".")
	pid, err := strconv.Atoi(digits)
	return Process{PID: pid}, err == nil && identify(pid) == name
}

// Alive is [Find] without the process.
func Alive(name string) bool {
	_, alive := Find(name)
	return alive
}

func identify(pid int) string {
	stat := Process{PID: pid}.Read("stat")
	// The second field is the command's name in brackets, and may hold anything.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, startTime = 0, 19
	if len(fields) <= startTime || string(fields[state]) == "Z" {
		return strconv.Itoa(pid) + ".ended"
	}
	return strconv.Itoa(pid) + "." + string(fields[startTime])
}

// CloseInheritedOnExec stops child processes from inheriting this process's descriptors, except the standard three.
func CloseInheritedOnExec() {
	entries, _ := os.ReadDir("/proc/self/fd") // The close_range call would need Linux 5.11.
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// BootID returns a name for this boot of the machine, or "" without /proc.
var BootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
})
