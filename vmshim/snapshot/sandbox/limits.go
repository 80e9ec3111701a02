package sandbox

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// inheritLimits gives a restored process what a child would inherit from us, and what CRIU
// has set as it was in the snapshot. The kernel may refuse to loosen any of them.
func inheritLimits(pid int) {
	for resource := range unix.RLIMIT_RTTIME + 1 {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil {
			continue
		}
		if resource == unix.RLIMIT_NOFILE {
			limit.Cur = limit.Max // HotSpot does this at its start.
		}
		_ = unix.Prlimit(pid, resource, &limit, nil)
	}
	p := procs.Process{PID: pid}
	_ = os.WriteFile(p.Path("oom_score_adj"), procs.Process{PID: os.Getpid()}.Read("oom_score_adj"), 0)

	priority, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	if err != nil {
		return
	}
	threads, _ := os.ReadDir(p.Path("task"))
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		_ = unix.Setpriority(unix.PRIO_PROCESS, id, 20-priority) // The system call counts down from 20.
	}
}
