package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience bounds every wait for a process.
const patience = 5 * time.Minute

// A command is a program with its first arguments, and additions to its environment.
type command struct{ argv, env []string }

func program(argv ...string) command { return command{argv: argv} }

func (c command) with(args ...string) command {
	return command{slices.Concat(c.argv, args), c.env}
}

func (c command) withEnv(env ...string) command {
	return command{c.argv, slices.Concat(c.env, env)}
}

type process struct {
	cmd     *exec.Cmd
	log     string // both output streams
	started time.Time

	exited chan struct{}
	ended  time.Time // valid, like err, once exited is closed
	err    error
}

// start runs c in the lab's folder. Its output goes to a file, which unlike a
// pipe needs no reader to compete for the CPUs.
func (l *lab) start(c command) (*process, error) {
	log, err := os.Create(l.newPath("log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CLASSFS_") })
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = l.dir, slices.Concat(inherited, c.env), log, log
	// Ctrl-C reaches only us, and we end JVMs before the mounts that they use.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	p := &process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	err = l.cpus.within(func() error {
		p.started = time.Now()
		return cmd.Start()
	})
	if err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		p.ended = time.Now()
		close(p.exited)
	}()
	l.onClose(p.stop)
	return p, nil
}

// timed runs c to a successful end, and returns the milliseconds that it took.
func (l *lab) timed(ctx context.Context, c command) (float64, error) {
	p, err := l.start(c)
	if err != nil {
		return 0, err
	}
	return p.awaitExit(ctx)
}

func (l *lab) run(ctx context.Context, c command) error {
	_, err := l.timed(ctx, c)
	return err
}

func (l *lab) output(ctx context.Context, c command) (string, error) {
	p, err := l.start(c)
	if err != nil {
		return "", err
	}
	if _, err := p.awaitExit(ctx); err != nil {
		return "", err
	}
	out, err := os.ReadFile(p.log)
	return string(out), err
}

// awaitExit returns the milliseconds from the start to a successful exit.
func (p *process) awaitExit(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-p.exited:
	}
	if p.err != nil {
		return 0, p.failure("failed")
	}
	return millis(p.ended.Sub(p.started)), nil
}

// await returns the milliseconds from the start until ready holds. It asks
// less often as time passes, which keeps its own use of the CPU low and its
// error within 1 ms plus 0.2%.
func (p *process) await(ctx context.Context, ready func(context.Context) bool) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !ready(ctx) {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-p.exited:
			return 0, p.failure("ended early")
		case <-time.After(time.Millisecond + time.Since(p.started)/500):
		}
	}
	return millis(time.Since(p.started)), nil
}

// stop ends the process in good order, which is when a JVM writes its archive.
func (p *process) stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		return errors.Join(fmt.Errorf("%s ignored SIGTERM", p.cmd.Path), p.cmd.Process.Kill())
	}
}

// failure describes a process that has exited, with the end of its output.
func (p *process) failure(what string) error {
	out, err := os.ReadFile(p.log)
	return errors.Join(fmt.Errorf("%.500s %s (%s):\n%s", p.cmd, what, p.cmd.ProcessState, out[max(0, len(out)-2000):]), err)
}

// proc reads one of the process's files in /proc.
func (p *process) proc(name string) (string, error) {
	text, err := os.ReadFile("/proc/" + strconv.Itoa(p.cmd.Process.Pid) + "/" + name)
	return string(text), err
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
