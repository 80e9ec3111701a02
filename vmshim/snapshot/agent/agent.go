// Package agent is the Java agent that runs in a JVM that is to be snapshotted,
// and the messages that it exchanges with classfs.
//
// It reads commands from descriptor 3 and replies on 4. A message is a count and
// that many words, each a length and its bytes; the first word is its kind.
package agent

import (
	_ "embed" // Jar needs it.
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

//go:generate go run ../../helper/mkjar ../../../build/jdk/17 java classfs-agent.jar

// Jar is the agent, built from the sources in the folder java.
//
//go:embed classfs-agent.jar
var Jar []byte

// Options returns the JVM options that run the agent from the jar at path.
func Options(path string) []string {
	return []string{
		"-javaagent:" + path,
		"-Dorg.crac.Core.Compat=classfs.crac",
		"-XX:-UsePerfData",         // The JVM would keep writing a file, named by a pid that all restores share.
		"-XX:+StartAttachListener", // Each restore is given a socket of its own in the place of this one.
	}
}

// Kind is what a message is for.
type Kind string

// The first three kinds are commands, and the others are replies.
const (
	Checkpoint Kind = "checkpoint" // It acts as if the application had called checkpointRestore
	Resume     Kind = "resume"     // It comes with NAME=VALUE for each variable to set, and NAME for each to remove
	Refused    Kind = "refused"    // It comes with the reason.

	Prepared Kind = "prepared" // It comes with what HotSpot says of its memory, and the names of the variables that were looked up.
	Resumed  Kind = "resumed"  // It comes with the class of the exception, if no snapshot was taken
)

// A Message is a command or a reply.
type Message struct {
	Kind  Kind
	Words []string
}

// Send writes m in one piece.
func (m Message) Send(w io.Writer) error {
	b := binary.BigEndian.AppendUint32(nil, uint32(1+len(m.Words)))
	for _, word := range append([]string{string(m.Kind)}, m.Words...) {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(word))), word...)
	}
	_, err := w.Write(b)
	return err
}

// Receive reads one message.
func Receive(r io.Reader) (Message, error) {
	var count, size uint32
	if err := binary.Read(r, binary.BigEndian, &count); err != nil {
		return Message{}, err
	}
	var words []string
	for range count {
		var word strings.Builder
		if err := binary.Read(r, binary.BigEndian, &size); err != nil {
			return Message{}, err
		}
		if _, err := io.CopyN(&word, r, int64(size)); err != nil {
			return Message{}, err
		}
		words = append(words, word.String())
	}
	if len(words) == 0 {
		return Message{}, errors.New("an empty message")
	}
	return Message{Kind(words[0]), words[1:]}, nil
}
