package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	isReady, err := until.Watch(ctx, cmd)
	if err != nil {
		return s, err
	}
	var timedOut <-chan time.Time
	if timeout > 0 {
		timedOut = time.After(timeout)
	}

	// The kernel sends Pdeathsig when the thread that started the process ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.WaitDelay = time.Second // A daemon may keep the pipe open that a log: condition reads.
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return s, err
	}
	memory := WatchMemory(cmd.Process.Pid)
	var waitErr error // waitErr is valid once exited is closed.
	exited := make(chan struct{})
	go func() {
		waitErr = cmd.Wait()
		close(exited)
	}()

	select {
	case <-isReady:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-timedOut:
		err = fmt.Errorf("timed out after %v waiting for %q", timeout, until)
	case <-exited:
		select {
		case <-isReady: // The application's last lines met the condition.
		default:
			err = ready.ExitError(until, waitErr)
		}
	}
	s = sample{elapsed: time.Since(start), peakBytes: memory.Stop()}
	ready.StopGroup(cmd.Process.Pid)
	<-exited
	return s, err
}
