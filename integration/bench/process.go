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

// processTimeout bounds every wait for a process.
const processTimeout = 5 * time.Minute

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

// start runs c in the workspace's folder. Its output goes to a file, which unlike a
// pipe needs no reader to compete for the CPUs.
func (ws *workspace) start(c command) (*process, error) {
	log, err := os.OpenFile(ws.newPath("log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CLASSFS_") })
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = ws.dir, slices.Concat(inherited, []string{"HOME=" + ws.dir}, c.env), log, log
	// Ctrl-C reaches only us, and we end JVMs before the mounts that they use. The kernel
	// also shares CPU time by session, and a restored JVM always has one of its own.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	p := &process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	err = ws.cpus.within(func() error {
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
	ws.onClose(p.kill)
	return p, nil
}

// timed runs c to a successful end, and returns the milliseconds that it took.
func (ws *workspace) timed(ctx context.Context, c command) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	p, err := ws.start(c)
	if err != nil {
		return 0, err
	}
	return p.awaitExit(ctx)
}

func (ws *workspace) run(ctx context.Context, c command) error {
	_, err := ws.timed(ctx, c)
	return err
}

func (ws *workspace) output(ctx context.Context, c command) (string, error) {
	p, err := ws.start(c)
	if err != nil {
		return "", err
	}
	if _, err := p.awaitExit(ctx); err != nil {
		return "", err
	}
	return p.output()
}

// timer returns the contender that runs c.
func (ws *workspace) timer(name string, c command) contender[float64] {
	return contender[float64]{name: name, measure: func(ctx context.Context) (float64, error) { return ws.timed(ctx, c) }}
}

func (p *process) output() (string, error) {
	out, err := os.ReadFile(p.log)
	return string(out), err
}

// awaitExit returns the milliseconds from the start to a successful exit.
func (p *process) awaitExit(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, processTimeout)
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
// error within 1 ms plus 0.5%.
func (p *process) await(ctx context.Context, ready func(context.Context) bool) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, processTimeout)
	defer cancel()
	for !ready(ctx) {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-p.exited:
			return 0, p.failure("ended early")
		case <-time.After(time.Millisecond + time.Since(p.started)/200):
		}
	}
	return millis(time.Since(p.started)), nil
}

// stop sends SIGTERM and waits for the exit, at which a JVM writes its archive
// or the rest of its class list.
func (p *process) stop(ctx context.Context) error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(processTimeout):
		return fmt.Errorf("%s ignored SIGTERM", p.cmd.Path)
	}
}

// kill ends the process at once, with any children in its group.
func (p *process) kill() error {
	select {
	case <-p.exited:
		return nil
	default:
	}
	if err := syscall.Kill(-p.pid(), syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	<-p.exited
	return nil
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// failure describes a process that has exited, with the end of its output.
func (p *process) failure(what string) error {
	out, err := p.output()
	return errors.Join(fmt.Errorf("%.500s %s (%s):\n%s", p.cmd, what, p.cmd.ProcessState, out[max(0, len(out)-2000):]), err)
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
