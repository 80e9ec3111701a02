package fs

import (
	"encoding/binary"
	"sync/atomic"
)

// Traffic counts a server's requests and replies.
type Traffic struct {
	Bytes    atomic.Int64 // Bytes counts the file content served.
	Failures atomic.Int64 // Failures counts the requests answered with EIO.
	requests [64]atomic.Int64
}

// operations names the opcodes of linux/fuse.h that a server implements.
var operations = [len(Traffic{}.requests)]string{
	1: "lookup", 3: "getattr", 5: "readlink", 15: "read", 17: "statfs",
	22: "getxattr", 23: "listxattr", 27: "opendir", 28: "readdir", 44: "readdir",
}

func (t *Traffic) count(request []byte) {
	const opcodeAt = 4 // This is an offset in the request's header.
	opcode := binary.NativeEndian.Uint32(request[opcodeAt:])
	t.requests[min(int(opcode), len(t.requests)-1)].Add(1)
}

// Requests returns the number of requests by operation, such as "lookup" or "other".
func (t *Traffic) Requests() map[string]int64 {
	counts := map[string]int64{}
	for opcode, name := range operations {
		if name == "" {
			name = "other"
		}
		counts[name] += t.requests[opcode].Load()
	}
	return counts
}
