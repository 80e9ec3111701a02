package main

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// A cpuLimit is the CPUs on which measured programs run. The benchmark itself
// stays free to use the others.
type cpuLimit struct{ set unix.CPUSet }

// limitCPUs keeps the last n of our CPUs, or all for 0.
func limitCPUs(n int) (cpuLimit, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return cpuLimit{}, err
	}
	if n < 0 || n > set.Count() {
		return cpuLimit{}, fmt.Errorf("--cpus: %d asked for, %d available", n, set.Count())
	}
	for cpu := 0; n > 0 && set.Count() > n; cpu++ {
		set.Clear(cpu)
	}
	return cpuLimit{set}, nil
}

func (c cpuLimit) count() int { return c.set.Count() }

// within calls start on a thread with the limit, which a child inherits.
func (c cpuLimit) within(start func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked: the thread ends with the goroutine
		err := unix.SchedSetaffinity(0, &c.set)
		if err == nil {
			err = start()
		}
		done <- err
	}()
	return <-done
}
