package daemon

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/fs"
)

func sockets(t *testing.T) (ours, theirs *os.File) {
	t.Helper()
	ours, theirs, err := socketPair()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	return ours, theirs
}

func TestTheLivenessThreadIsNotTheMainThread(t *testing.T) {
	device, _ := sockets(t)
	var o fileOwner
	if err := errors.Join(startLivenessThread(device), o.fcntl(device, unix.F_GETOWN_EX)); err != nil {
		t.Fatal(err)
	}
	if int(o.id) == os.Getpid() || unix.Tgkill(os.Getpid(), int(o.id), 0) != nil {
		t.Errorf("the liveness thread of process %d is %+v", os.Getpid(), o)
	}
}

func TestTheWatchdogGivesUpAnOpenSocketOnceTheLivenessThreadEnds(t *testing.T) {
	socket, device := sockets(t)
	server := exec.CommandContext(t.Context(), "sleep", "600")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	thread := fileOwner{id: int32(server.Process.Pid)}
	if err := errors.Join(thread.fcntl(device, unix.F_SETOWN_EX), server.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	_ = server.Wait() // It was killed.
	d := daemon{conn: fs.Connection{Device: device}}
	d.copyLog(socket, io.Discard)
	if _, err := socket.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("reading the socket: %v", err)
	}
}
