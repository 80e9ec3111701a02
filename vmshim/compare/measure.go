package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"classfs/vmshim/ready"
)

// A sample holds the figures of one run, from its start until it was ready.
type sample struct {
	elapsed   time.Duration
	peakBytes int64
}

// measure runs cmd until it is ready, and stops it with all in its process group.
// The output goes to a file, which stays only if the run failed.
func measure(ctx context.Context, cmd *exec.Cmd, until ready.Condition, timeout time.Duration) (sample, error) {
	output, err := os.CreateTemp("", "classfs-compare-*.out")
	if err != nil {
		return sample{}, err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output

	s, err := runUntil(ctx, cmd, until, timeout)
	if err != nil && cmd.Process != nil && ctx.Err() == nil {
		return s, fmt.Errorf("%w; its output is in %s", err, output.Name())
	}
	return s, errors.Join(err, os.Remove(output.Name()))
}

func runUntil(ctx context.Context, cmd *exec.Cmd, until ready.Condition, timeout time.Duration) (s sample, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	err = ready.Observe(ctx, cmd, until, timeout, func(pid int, start time.Time) func() {
		memory := WatchMemory(pid)
		return func() { s = sample{elapsed: time.Since(start), peakBytes: memory.Stop()} }
	})
	if cmd.Process != nil { // One that has ended by itself may have left a daemon.
		ready.StopGroup(cmd.Process.Pid)
	}
	return s, err
}
