package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/agent"
	"classfs/vmshim/snapshot/image"
	"classfs/vmshim/snapshot/trace"
)

// choosePID leaves the low ids to the threads of a restore's init process, and to CRIU. It
// varies, as JVMs name files in /tmp by their ids, such as the socket that jcmd seeks.
func choosePID() int { return 1000 + rand.N(20000) }

// A Dump says what to run with the agent, and where to dump it at its checkpoint.
type Dump struct {
	CRIU    CRIU
	Draft   *snapstore.Draft
	Command []string
	User    *User // It is nil for the caller.
}

// Sandbox returns the sandbox of the dump, which is yet to be started.
func (d Dump) Sandbox() *Sandbox {
	c := newSandbox(d.User, append([]string{"take", d.CRIU.Path, d.Draft.Dir}, d.Command...)...)
	c.Cmd.Stdout, c.Cmd.Env = os.Stdout, d.User.Environ()
	if d.User != nil { // The draft is root's. The JVM gets no capability, and a dump gives it no file.
		c.Cmd.SysProcAttr.AmbientCaps = append(capabilities(), unix.CAP_DAC_OVERRIDE)
	}
	return c
}

// Checkpoint asks for the dump.
func (c *Sandbox) Checkpoint() { c.send(Message{Kind: checkpoint}) }

// Refuse tells a JVM that was dumped that no snapshot came of it.
func (c *Sandbox) Refuse(why error) { c.send(Message{Kind: refuse, Text: why.Error()}) }

// A dumper runs a JVM in the init process, and dumps it.
type dumper struct {
	*initProcess
	criu  string
	draft snapstore.Snapshot
	jvm   *trace.Process
	pipes [len(pipes)]*os.File // These are our ends.
	// dumping holds off the reaping of children, of which CRIU is one.
	dumping sync.Mutex
}

func (w *initProcess) take(criu, dir string, command []string) error {
	t := &dumper{initProcess: w, criu: criu, draft: snapstore.Snapshot{Dir: dir}}
	theirs, err := t.openPipes()
	if err != nil {
		return err
	}
	// Threads that we start from here on come after the JVM's, and are no part of the image.
	if err := os.WriteFile("/proc/sys/kernel/ns_last_pid", fmt.Append(nil, choosePID()), 0); err != nil {
		return err
	}
	if t.jvm, err = trace.Start(command, theirs); err != nil {
		return err
	}
	for _, fd := range theirs {
		_ = unix.Close(int(fd)) // Nothing was written.
	}
	var output sync.WaitGroup
	output.Go(func() { forward(os.Stdout, t.pipes[1]) })
	output.Go(func() { forward(os.Stderr, t.pipes[2]) })
	go t.handleCommands()
	output.Go(t.handleAgent)

	status := t.jvm.Wait()
	if status == nil {
		t.dumping.Lock()
		status = new(reap(t.jvm.PID))
	}
	_ = unix.Kill(-1, unix.SIGKILL) // This reaches only the sandbox, where no child may keep the pipes open.
	output.Wait()
	_ = os.Remove(attachPath(t.jvm.PID)) // A JVM that was killed has left it.
	w.code = ExitCode(*status)
	return nil
}

// forward keeps reading when it cannot write, so that the JVM is not held up.
func forward(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, from)
	_, _ = io.Copy(io.Discard, from)
}

// openPipes returns the JVM's ends. Its standard input stays open and empty: what
// it read would be in the image, and a read that waits goes on in each restore.
func (t *dumper) openPipes() (theirs []uintptr, err error) {
	for i, name := range pipes {
		path := filepath.Join(t.draft.Dir, name)
		if err := unix.Mkfifo(path, 0o600); err != nil {
			return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
		}
		reader, readErr := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		writer, writeErr := unix.Open(path, unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err := cmp.Or(readErr, writeErr, unix.SetNonblock(reader, false)); err != nil {
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
		ours, other := reader, writer
		if name == "stdin" || name == "commands" {
			ours, other = writer, reader
		}
		t.pipes[i], theirs = os.NewFile(uintptr(ours), path), append(theirs, uintptr(other))
	}
	return theirs, nil
}

func (t *dumper) tell(kind agent.Kind, words ...string) {
	_ = agent.Message{Kind: kind, Words: words}.Send(t.pipes[3]) // The JVM may have ended.
}

func (t *dumper) wake(result agent.Kind, words ...string) {
	_ = unix.Kill(t.jvm.PID, unix.SIGCONT) // It may have ended.
	t.tell(result, words...)
}

func (t *dumper) handleCommands() {
	for m := range t.commands {
		switch m.Kind {
		case checkpoint:
			t.tell(agent.Checkpoint)
		case resume:
			keepAttachSocket(t.jvm.PID)
			t.wake(agent.Resume)
		case refuse:
			t.wake(agent.Refused, m.Text)
		default:
			_ = unix.Kill(t.jvm.PID, m.signal) // It may have ended.
		}
	}
}

func (t *dumper) handleAgent() {
	reply, err := agent.Receive(t.pipes[4])
	if err != nil {
		return
	}
	if reply.Kind == agent.Prepared && len(reply.Words) > 0 {
		dumped := Message{Kind: Dumped, ReadVariables: reply.Words[1:]}
		if err := t.dump(&dumped, image.ParseRegions(reply.Words[0])); err != nil {
			t.send(Message{Kind: Failed, Text: err.Error()})
			t.wake(agent.Refused, err.Error())
		} else {
			t.send(dumped)
		}
		if _, err := agent.Receive(t.pipes[4]); err != nil {
			return
		}
	} else {
		t.send(Message{Kind: Failed, Text: fmt.Sprintf("preparing for the checkpoint threw %s", reply.Words)})
	}
	t.send(Message{Kind: Resumed})
}
