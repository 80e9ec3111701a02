package sandbox

import (
	"encoding/binary"
	"io"
	"os"
	"syscall"

	"classfs/cache/codec"
	"classfs/cache/snapstore"
	"classfs/vmshim/snapshot/image"
)

// Kind is what a message is for.
type Kind uint8

// The init process sends the first four kinds, and receives the others.
const (
	// Failed comes with a Text. After a dump that failed, the JVM runs on.
	Failed Kind = iota
	// Dumped comes with what is known of the image. The JVM waits for [Sandbox.Resume] or [Sandbox.Refuse].
	Dumped
	// Resumed says that the JVM has run its afterRestore callbacks.
	Resumed
	// succeeded answers a check or a restore.
	succeeded

	// begin is the first message to an init process that restores.
	begin
	signalled
	checkpoint
	resume
	refuse
)

// A Message passes between an init process and the process that started it.
type Message struct {
	Kind          Kind
	Text          string
	Inputs        []snapstore.Input
	ReadVariables []string // The application has looked these up.
	Process       snapstore.Process

	signal      syscall.Signal
	ports       image.Ports
	kernelProbe []byte
}

func (m *Message) code(c *codec.Coder) {
	codec.Int(c, &m.Kind)
	c.String(&m.Text)
	codec.List(c, &m.Inputs, (*snapstore.Input).Code)
	c.Strings(&m.ReadVariables)
	m.Process.Code(c)
	codec.Int(c, &m.signal)
	codec.List(c, (*[]image.PortChange)(&m.ports), func(p *image.PortChange, c *codec.Coder) {
		codec.Int(c, &p.New)
		codec.Int(c, &p.Old)
	})
	c.Bytes(&m.kernelProbe)
}

// A conn is one end of the socket between an init process and its starter.
type conn struct{ file *os.File }

// send can fail only if the other end is gone, which Receive reports.
func (l conn) send(m Message) {
	body := codec.Encode(m.code)
	_, _ = l.file.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
}

// Receive returns the next message, or an error once the other end is gone.
func (l conn) Receive() (m Message, err error) {
	var size uint32
	if err := binary.Read(l.file, binary.BigEndian, &size); err != nil {
		return m, err
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(l.file, body); err != nil {
		return m, err
	}
	err = codec.Decode(body, m.code)
	return m, err
}
