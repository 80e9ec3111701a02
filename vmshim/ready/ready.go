// Package ready runs an application until it has started up, and then stops it.
package ready

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"classfs/cache/procs"
)

const (
	// StopGrace is the time between SIGTERM and SIGKILL. Spring Boot allows a phase of its shutdown as long.
	StopGrace = 30 * time.Second

	// drainDelay is how long the application's children may keep its output open after it has ended.
	drainDelay = time.Second

	pollInterval = 10 * time.Millisecond
)

// Run starts cmd, waits until it meets c, and stops it: with SIGTERM, so that a JVM exits in order,
// and with SIGKILL 30 seconds later. How it exits once it was ready does not matter.
// If cmd has a process group of its own, all of that is stopped.
// A timeout of zero means none. Stdout and Stderr of cmd still get all its output.
//
// The process has ended when Run returns, and the kernel kills it if the caller dies first.
// If it failed before it was ready, the error wraps an *exec.ExitError.
func Run(ctx context.Context, cmd *exec.Cmd, c Condition, timeout time.Duration) error {
	return Observe(ctx, cmd, c, timeout, unobserved)
}

func unobserved(int, time.Time) func() { return func() {} }

// An Observer is told of a process that has started. The function that it returns
// is called as soon as the wait is over, before the process is stopped.
type Observer func(pid int, started time.Time) (over func())

// Observe is [Run] with an observer.
func Observe(ctx context.Context, cmd *exec.Cmd, c Condition, timeout time.Duration, observe Observer) error {
	return run(ctx, cmd, c, timeout, StopGrace, observe)
}

func run(ctx context.Context, cmd *exec.Cmd, c Condition, timeout, grace time.Duration, observe Observer) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout,
			fmt.Errorf("timed out after %v waiting for %q", timeout, c))
		defer cancel()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ready, err := c.Watch(ctx, cmd)
	if err != nil {
		return err
	}

	// The kernel sends Pdeathsig when the thread that started the process ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = cmp.Or(cmd.SysProcAttr.Pdeathsig, syscall.SIGKILL)
	cmd.WaitDelay = drainDelay
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	over := observe(cmd.Process.Pid, started)
	var waitErr error // waitErr is valid once exited is closed.
	exited := make(chan struct{})
	go func() {
		waitErr = cmd.Wait()
		close(exited)
	}()

	select {
	case <-ready:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-exited:
		over()
		select {
		case <-ready: // The application's last lines met the condition.
			return nil
		default:
			return exitError(c, waitErr)
		}
	}
	over()
	stop(cmd, exited, grace)
	return err
}

// Watch returns a channel that is closed once cmd, which has yet to be started, meets c.
// It watches until ctx ends. The condition exit is never met.
func (c Condition) Watch(ctx context.Context, cmd *exec.Cmd) (<-chan struct{}, error) {
	if c.answers(ctx) {
		return nil, fmt.Errorf("%v already answers before the application has started", c)
	}
	ready := make(chan struct{})
	markReady := sync.OnceFunc(func() { close(ready) })
	if c.log != nil {
		watchOutput(cmd, c.log, markReady)
	}
	if c.port != 0 || c.url != nil {
		go poll(ctx, c, markReady)
	}
	return ready, context.Cause(ctx)
}

func poll(ctx context.Context, c Condition, markReady func()) {
	for !c.answers(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
	markReady()
}

// stop returns once the process has ended. Signals fail only if it already has.
func stop(cmd *exec.Cmd, exited <-chan struct{}, grace time.Duration) {
	if cmd.SysProcAttr.Setpgid {
		StopGroup(cmd.Process.Pid)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	kill := time.AfterFunc(grace, func() { _ = cmd.Process.Kill() })
	defer kill.Stop()
	<-exited
}

// exitError returns the error for an application that ended by itself, given the result of waiting for it.
func exitError(c Condition, err error) error {
	succeeded := err == nil || errors.Is(err, exec.ErrWaitDelay)
	switch untilExit := c == (Condition{}); {
	case untilExit && succeeded:
		return nil
	case untilExit:
		return fmt.Errorf("the application failed: %w", err)
	case succeeded:
		return errors.New("the application ended before it was ready: exit status 0")
	}
	return fmt.Errorf("the application ended before it was ready: %w", err)
}

// StopGroup ends a process group and waits for that. Signalling the group reaches
// a JVM whose start script does not pass signals on.
func StopGroup(group int) {
	// A signal fails only if the group has ended.
	_ = syscall.Kill(-group, syscall.SIGTERM)
	kill := time.AfterFunc(StopGrace, func() { _ = syscall.Kill(-group, syscall.SIGKILL) })
	defer kill.Stop()
	isLiveMember := func(p procs.Process) bool {
		id, err := syscall.Getpgid(p.PID)
		return err == nil && id == group && !procs.HasEnded(p.PID)
	}
	for slices.ContainsFunc(procs.All(), isLiveMember) {
		time.Sleep(20 * time.Millisecond)
	}
}
