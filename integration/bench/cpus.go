package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// A cpuLimit is the CPUs on which measured programs run; the zero one is no
// limit. The benchmark itself stays free to use the others.
type cpuLimit struct{ set unix.CPUSet }

// limitCPUs keeps the last n of our CPUs.
func limitCPUs(n int) (cpuLimit, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return cpuLimit{}, err
	}
	if n < 1 || n > set.Count() {
		return cpuLimit{}, fmt.Errorf("--cpus: %d asked for, %d available", n, set.Count())
	}
	for cpu := 0; set.Count() > n; cpu++ {
		set.Clear(cpu)
	}
	return cpuLimit{set}, nil
}

func (c cpuLimit) count() int { return c.set.Count() }

// within calls f on a thread with the limit, which a child inherits.
func (c cpuLimit) within(f func() error) error {
	if c.count() == 0 {
		return f()
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // The thread stays locked, so it ends with the goroutine.
		err := unix.SchedSetaffinity(0, &c.set)
		if err == nil {
			err = f()
		}
		done <- err
	}()
	return <-done
}

// applyTo moves a running process within the limit.
func (c cpuLimit) applyTo(pid int) error {
	threads, err := os.ReadDir(procFile(pid, "task"))
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if err := unix.SchedSetaffinity(id, &c.set); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return err
}
