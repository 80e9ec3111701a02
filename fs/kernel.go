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

// A kernel is a server's end of a [Connection]. go-fuse decodes the requests,
// but its own loop can neither take a connection over nor be killed safely.
type kernel struct {
	device    int // not an os.File, which lets one write wait for another
	protocol  *fuse.ProtocolServer
	traffic   *Traffic
	inherited bool // from an earlier server
	waiting   atomic.Int32
	ended     chan error
}

// attach answers the greeting or, if an earlier server has, takes up what that left.
func attach(conn Connection, protocol *fuse.ProtocolServer, traffic *Traffic) (*kernel, error) {
	k := &kernel{device: int(conn.Device.Fd()), protocol: protocol, traffic: traffic, ended: make(chan error, 1)}
	err := k.answer(conn.Greeting, make([]byte, block))
	if k.inherited = errors.Is(err, unix.ENOENT); k.inherited {
		if err = k.notify(fuse.NOTIFY_RESEND, struct{}{}, nil); errors.Is(err, unix.EINVAL) {
			err = nil // before Linux 6.9, what a dead server had read stays unanswered
		}
	}
	return k, err
}

// serve answers requests until the mount ends.
func (k *kernel) serve() error {
	k.hire()
	if err := <-k.ended; !errors.Is(err, unix.ENODEV) && !errors.Is(err, unix.ECONNABORTED) {
		return os.NewSyscallError("read /dev/fuse", err)
	}
	return nil
}

func (k *kernel) hire() {
	k.waiting.Add(1)
	go k.work()
}

func (k *kernel) work() {
	request, reply := make([]byte, maxMessage), make([]byte, maxMessage)
	// The kernel faults no page in for a process that is being killed, and fails
	// the request that it could not copy, instead of keeping it for the next server.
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
			k.hire()
		}
		k.traffic.count(request)
		_ = k.answer(request[:n], reply) // whoever asked may have given up
		if k.waiting.Load() >= maxWaiting {
			return
		}
		k.waiting.Add(1)
	}
}

func (k *kernel) answer(request, reply []byte) error {
	n, status := k.protocol.HandleRequest([][]byte{request}, [][]byte{reply})
	if !status.Ok() {
		const uniqueAt = 8 // in the header of a request
		return k.send(fuse.OutHeader{Status: -int32(status), Unique: binary.NativeEndian.Uint64(request[uniqueAt:])}, nil, nil)
	}
	if n == 0 { // some requests take no reply
		return nil
	}
	_, err := unix.Write(k.device, reply[:n])
	return err
}

func (k *kernel) send(header fuse.OutHeader, body, tail []byte) error {
	header.Length = uint32(binary.Size(header) + len(body) + len(tail))
	head, err := binary.Append(nil, binary.NativeEndian, header)
	if err == nil {
		_, err = unix.Writev(k.device, [][]byte{head, body, tail})
	}
	return err
}
