package sandbox

import (
	"os"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/agent"
	"classfs/vmshim/snapshot/image"
)

// A Restore says which snapshot to restore, and how this restore differs from others.
type Restore struct {
	CRIU     CRIU
	Store    snapstore.Store
	Snapshot *snapstore.Snapshot
	User     *User // It is nil for the caller.
	// Variables holds the changes to the environment, in the agent's form.
	Variables []string
	Ports     image.Ports
}

// Start checks the snapshot, and restores it with our standard streams. The JVM
// stands still until [Sandbox.Resume]. After an error it has not run at all.
func (r Restore) Start() (*Sandbox, error) {
	c, err := r.startInit()
	if err != nil {
		return nil, err
	}
	if err := r.begin(c); err != nil {
		c.Abandon() // Its ports are then free again.
		return nil, err
	}
	return c, nil
}

func (r Restore) startInit() (*Sandbox, error) {
	images, err := r.Snapshot.OpenImage()
	if err != nil {
		return nil, err
	}
	defer images.Close()
	commands, toAgent, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer commands.Close()
	go func() {
		defer toAgent.Close()
		_ = agent.Message{Kind: agent.Resume, Words: r.Variables}.Send(toAgent) // The restore may fail.
	}()
	replies, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer replies.Close()

	c := newSandbox(r.User, "restore", r.CRIU.Path)
	c.Cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GOMAXPROCS=1"} // It lives as long as the JVM, and must be small.
	c.Cmd.ExtraFiles = []*os.File{images, os.Stdin, os.Stdout, os.Stderr, commands, replies}
	return c, c.Start()
}

// begin does its checks while the init process is still starting.
func (r Restore) begin(c *Sandbox) error {
	if err := r.Snapshot.Check(); err != nil {
		return err
	}
	for _, address := range r.Snapshot.Listening {
		claim, err := claimAddress(published(address, r.Ports))
		if err != nil {
			return err
		}
		defer claim.Close()
	}
	probe := probeIn(r.Store, r.User != nil || os.Geteuid() != 0)
	c.send(Message{Kind: begin, Process: r.Snapshot.Process, ports: r.Ports, kernelProbe: probe.load()})
	go readAhead(r.Snapshot.MemoryPath())
	m, err := c.Receive()
	if m.Kind != succeeded {
		return failure(m, err)
	}
	probe.save(m.kernelProbe)
	return nil
}

// readAhead has the kernel read what it lacks of a file, in order. That is much quicker
// than the JVM's scattered page faults, and costs little if the file is in memory.
func readAhead(path string) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return
	}
	const step = 128 << 10 // The kernel cuts a request down to the disk's read-ahead window, which is this by default.
	for offset := int64(0); offset < info.Size(); offset += step {
		_ = unix.Fadvise(int(f.Fd()), offset, step, unix.FADV_WILLNEED) // It is only advice.
	}
}

// Abandon ends a sandbox whose JVM has not run.
func (c *Sandbox) Abandon() {
	c.send(Message{Kind: refuse})
	_, _ = c.Cmd.Wait(), c.file.Close() // The init process may fail, as it should.
}

// Resume lets a JVM that was restored or dumped run.
func (c *Sandbox) Resume() { c.send(Message{Kind: resume}) }
