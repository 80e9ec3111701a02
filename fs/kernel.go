package fs

import (
	"encoding/binary"
	"errors"
	"os"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// maxMessage is the largest request or reply.
	maxMessage = maxRead + block
	// maxWaiting is how many workers may wait for a request. More are started
	// whenever all are busy, since a handler may itself wait for a request.
	maxWaiting = 3
)

// A kernelConn is a server's end of a [Connection]. go-fuse decodes the requests, but its own loop can neither
// take a connection over nor be killed safely.
type kernelConn struct {
	device    int // An os.File would make one write wait for another.
	protocol  *fuse.ProtocolServer
	traffic   *Traffic
	inherited bool // inherited says that an earlier server had this connection.
	waiting   atomic.Int32
	ended     chan error
}

// attach answers the INIT request. If an earlier server has done so, attach asks the kernel to resend the
// requests that it left unanswered.
func attach(conn Connection, protocol *fuse.ProtocolServer, traffic *Traffic) (*kernelConn, error) {
	k := &kernelConn{device: int(conn.Device.Fd()), protocol: protocol, traffic: traffic, ended: make(chan error, 1)}
	err := k.answer(conn.InitRequest, make([]byte, block))
	if k.inherited = errors.Is(err, unix.ENOENT); k.inherited {
		if err = k.notify(fuse.NOTIFY_RESEND, struct{}{}, nil); errors.Is(err, unix.EINVAL) {
			err = nil // Before Linux 6.9, the requests that a dead server had read stay unanswered.
		}
	}
	return k, err
}

// serve answers requests until the mount ends.
func (k *kernelConn) serve() error {
	k.startWorker()
	if err := <-k.ended; !errors.Is(err, unix.ENODEV) && !errors.Is(err, unix.ECONNABORTED) {
		return os.NewSyscallError("read /dev/fuse", err)
	}
	return nil
}

func (k *kernelConn) startWorker() {
	k.waiting.Add(1)
	go k.work()
}

func (k *kernelConn) work() {
	request, reply := make([]byte, maxMessage), make([]byte, maxMessage)
	// The buffer is touched in advance. The kernel faults no page in for a process that is being killed, and it
	// fails a request that it could not copy instead of keeping it for the next server.
	for i := 0; i <= 2*block; i += block {
		request[i] = 1
	}
	for {
		n, err := unix.Read(k.device, request)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			select {
			case k.ended <- err:
			default:
			}
			return
		}
		if k.waiting.Add(-1) == 0 {
			k.startWorker()
		}
		k.traffic.count(request)
		_ = k.answer(request[:n], reply) // The requesting process may have given up.
		if k.waiting.Load() >= maxWaiting {
			return
		}
		k.waiting.Add(1)
	}
}

func (k *kernelConn) answer(request, reply []byte) error {
	n, status := k.protocol.HandleRequest([][]byte{request}, [][]byte{reply})
	if !status.Ok() {
		const uniqueAt = 8 // This is an offset in the request's header.
		return k.send(fuse.OutHeader{Status: -int32(status), Unique: binary.NativeEndian.Uint64(request[uniqueAt:])}, nil, nil)
	}
	if n == 0 { // Some requests take no reply.
		return nil
	}
	_, err := unix.Write(k.device, reply[:n])
	return err
}

func (k *kernelConn) send(header fuse.OutHeader, body, tail []byte) error {
	header.Length = uint32(binary.Size(header) + len(body) + len(tail))
	head, err := binary.Append(nil, binary.NativeEndian, header)
	if err == nil {
		_, err = unix.Writev(k.device, [][]byte{head, body, tail})
	}
	return err
}
