// Package image edits the files that CRIU writes for a process.
//
// Each file is two magic numbers and then entries, each a length and a protobuf message:
//
//	u32 magic | u32 kind | u32 length | message | u32 length | message | ...
//
// The field numbers in this package are those of images/*.proto in CRIU's source. Messages are
// edited as raw fields, because go-criu's generated types would slow the start of every launch.
package image

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	magic      = 0x54564319
	headerSize = 8
)

var errFormat = errors.New("CRIU has written an image that classfs cannot read")

// A field holds its value as it is encoded, so that one that we do not know is kept.
type field struct {
	number protowire.Number
	kind   protowire.Type
	value  []byte
}

// A message is a protobuf message. Its methods return changed copies.
type message []field

func parseMessage(b []byte) (m message, err error) {
	for len(b) > 0 {
		number, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			return nil, errFormat
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		m, b = append(m, field{number, kind, b[tagSize:size]}), b[size:]
	}
	return m, nil
}

func (m message) encode() (b []byte) {
	for _, f := range m {
		b = append(protowire.AppendTag(b, f.number, f.kind), f.value...)
	}
	return b
}

func (m message) find(number protowire.Number) field {
	if i := slices.IndexFunc(m, func(f field) bool { return f.number == number }); i >= 0 {
		return m[i]
	}
	return field{}
}

// uint returns 0 for a field that is absent.
func (m message) uint(number protowire.Number) uint64 {
	value, _ := protowire.ConsumeVarint(m.find(number).value)
	return value
}

func (f field) bytes() []byte {
	value, _ := protowire.ConsumeBytes(f.value)
	return value
}

func (m message) text(number protowire.Number) string { return string(m.find(number).bytes()) }

// message returns nil for a field that holds no message.
func (f field) message() message {
	m, _ := parseMessage(f.bytes())
	return m
}

func (m message) without(numbers ...protowire.Number) message {
	return slices.DeleteFunc(slices.Clone(m), func(f field) bool { return slices.Contains(numbers, f.number) })
}

func (m message) withUint(number protowire.Number, value uint64) message {
	return append(m.without(number), field{number, protowire.VarintType, protowire.AppendVarint(nil, value)})
}

func (m message) withBytes(number protowire.Number, value []byte) message {
	return append(m.without(number), bytesField(number, value))
}

func bytesField(number protowire.Number, value []byte) field {
	return field{number, protowire.BytesType, protowire.AppendBytes(nil, value)}
}

// A file is one of CRIU's, with at least one entry.
type file struct {
	header  []byte
	entries []message
}

func parseFile(b []byte) (*file, error) {
	if len(b) <= headerSize || binary.NativeEndian.Uint32(b) != magic {
		return nil, errFormat
	}
	f := &file{header: b[:headerSize]}
	for b = b[headerSize:]; len(b) > 0; {
		if len(b) < 4 || uint64(binary.NativeEndian.Uint32(b)) > uint64(len(b)-4) {
			return nil, errFormat
		}
		end := 4 + int(binary.NativeEndian.Uint32(b))
		entry, err := parseMessage(b[4:end])
		if err != nil {
			return nil, err
		}
		f.entries, b = append(f.entries, entry), b[end:]
	}
	return f, nil
}

func (f *file) encode() []byte {
	b := slices.Clone(f.header)
	for _, entry := range f.entries {
		body := entry.encode()
		b = append(binary.NativeEndian.AppendUint32(b, uint32(len(body))), body...)
	}
	return b
}

func readFile(path string) (*file, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := parseFile(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *file) write(path string) error { return os.WriteFile(path, f.encode(), 0o600) }
