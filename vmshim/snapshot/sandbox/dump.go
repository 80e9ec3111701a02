package sandbox

import (
	"cmp"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
)

// dump writes the image, and fills in m. It leaves the JVM stopped.
func (t *dumper) dump(m *Message) error {
	t.dumping.Lock()
	defer t.dumping.Unlock()
	// A server needs a moment to close what its last clients have.
	err := checkClosed(t.jvm.PID)
	for deadline := time.Now().Add(2 * time.Second); err != nil && time.Now().Before(deadline); err = checkClosed(t.jvm.PID) {
		time.Sleep(20 * time.Millisecond)
	}
	m.Inputs = t.jvm.Release()
	if err != nil {
		return err
	}
	s, err := newSession(t.criu, t.draft.ImageDir())
	if err != nil {
		return err
	}
	s.options.Pid, s.options.LeaveRunning = new(int32(t.jvm.PID)), new(true)
	s.options.TcpSkipInFlight = new(true)
	s.options.GhostLimit = new(uint32(64 << 20)) // libraries unpack their native code, map it and delete it
	var opened error
	err = s.Dump(s.options, hooks{postDump: func() error {
		opened = checkClosed(t.jvm.PID) // its threads have run since
		// What it did from here on, each restore would do again.
		return unix.Kill(t.jvm.PID, unix.SIGSTOP)
	}})
	if err != nil {
		return cmp.Or(checkClosed(t.jvm.PID), s.explain(err))
	}
	for _, pipe := range t.pipes {
		opened = cmp.Or(opened, os.Remove(pipe.Name()))
	}
	for _, held := range (procs.Process{PID: t.jvm.PID}).Held() {
		if path, gone := strings.CutSuffix(held, " (deleted)"); gone && !strings.HasPrefix(path, t.draft.Dir) {
			m.Deleted = append(m.Deleted, path)
		}
	}
	m.Listening, err = listeners(t.jvm.PID)
	return cmp.Or(opened, err)
}
