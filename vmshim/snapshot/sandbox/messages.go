package sandbox

import (
	"encoding/binary"
	"io"
	"os"
	"syscall"

	"classfs/cache/codec"
	"classfs/cache/snapstore"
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
	restored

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
	ReadVariables []string // the variables that the application has looked up
	Deleted       []string // the files that it holds, and that have no name any more
	Listening     []string // the addresses
	signal        syscall.Signal
}

func (m *Message) code(c *codec.Coder) {
	codec.Int(c, &m.Kind)
	c.String(&m.Text)
	codec.List(c, &m.Inputs, (*snapstore.Input).Code)
	c.Strings(&m.ReadVariables)
	c.Strings(&m.Deleted)
	c.Strings(&m.Listening)
	codec.Int(c, &m.signal)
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
