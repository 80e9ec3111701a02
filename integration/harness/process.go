package harness

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"classfs/cache/procs"
)

// A Process runs beside the test, which talks to it through pipes. It is killed when the test ends.
type Process struct {
	procs.Process
	Cmd    *exec.Cmd
	Stdin  io.WriteCloser
	w      *Workspace
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// Start starts classfs.
func (w *Workspace) Start(args ...string) *Process {
	w.T.Helper()
	return w.StartCommand(w.Command(w.Binary, args...))
}

// StartCommand starts any command.
func (w *Workspace) StartCommand(cmd *exec.Cmd) *Process {
	w.T.Helper()
	return w.start(cmd, false)
}

// StartMerged is StartCommand with the standard error joined to the standard output.
func (w *Workspace) StartMerged(cmd *exec.Cmd) *Process {
	w.T.Helper()
	return w.start(cmd, true)
}

func (w *Workspace) start(cmd *exec.Cmd, merged bool) *Process {
	w.T.Helper()
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	p := &Process{Cmd: cmd, Stdin: stdin, w: w, stdout: bufio.NewReader(stdout)}
	if cmd.Stderr = &p.stderr; merged {
		cmd.Stderr = cmd.Stdout
	}
	w.Must(errors.Join(errIn, errOut, cmd.Start()))
	p.PID = cmd.Process.Pid
	w.T.Cleanup(p.Kill)
	return p
}

// Background runs cmd until the test ends. It has no pipes, which could fill up.
func (w *Workspace) Background(cmd *exec.Cmd) {
	w.T.Helper()
	w.Must(cmd.Start())
	w.T.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // It may have ended.
}

// Send writes to the standard input.
func (p *Process) Send(text string) {
	p.w.T.Helper()
	_, err := io.WriteString(p.Stdin, text)
	p.w.Must(err)
}

// Line returns the next line of output, without its newline.
func (p *Process) Line() string {
	p.w.T.Helper()
	return strings.TrimSuffix(p.AwaitLine("\n"), "\n")
}

// WantLine ends the test unless the next line of output is want.
func (p *Process) WantLine(want string) *Process {
	p.w.T.Helper()
	if got := p.Line(); got != want {
		p.w.T.Fatalf("%s said %q, want %q", p.Cmd, got, want)
	}
	return p
}

// AwaitLine reads up to a line that holds text, and returns all the lines that it read.
func (p *Process) AwaitLine(text string) (read string) {
	p.w.T.Helper()
	for !strings.Contains(read, text) {
		line, err := p.stdout.ReadString('\n')
		if read += perfDataWarning.ReplaceAllString(line, ""); err != nil {
			p.w.T.Fatalf("%s ended before it said %q:\n%s\n%+v", p.Cmd, text, read, p.Finish())
		}
	}
	return read
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.w.T.Helper()
	p.w.Must(p.Cmd.Process.Signal(signal))
}

// Finish closes the standard input, and returns the rest of the output once all pipes have closed.
func (p *Process) Finish() Result {
	_ = p.Stdin.Close()             // It may be closed already.
	rest, _ := io.ReadAll(p.stdout) // What is lost shows in the result.
	_ = p.Cmd.Wait()                // So does the exit code.
	return resultOf(p.Cmd, string(rest), p.stderr.String())
}

// WantSuccess is Finish for a process that must exit with 0.
func (p *Process) WantSuccess() {
	p.w.T.Helper()
	if r := p.Finish(); r.Code != 0 {
		p.w.T.Fatalf("%s: %+v", p.Cmd, r)
	}
}

// Kill kills the process and waits for its end.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // It may have ended.
	p.Finish()
}

// Children returns the children of p, zombies included.
func Children(p procs.Process) (all []procs.Process) {
	tasks, _ := filepath.Glob(p.Path("task/*"))
	for _, task := range tasks {
		for field := range strings.FieldsSeq(string(p.Read("task/" + filepath.Base(task) + "/children"))) {
			pid, _ := strconv.Atoi(field)
			all = append(all, procs.Process{PID: pid})
		}
	}
	return all
}

// Alive reports whether p still runs. A zombie does not.
func Alive(p procs.Process) bool { return len(p.Read("cmdline")) > 0 }
