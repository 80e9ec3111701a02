package sandbox

import (
	"cmp"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/vmshim/snapshot/image"
)

// dump writes the image, and fills in m. It leaves the JVM stopped.
func (t *dumper) dump(m *Message, regions []image.Region) (err error) {
	t.dumping.Lock()
	defer t.dumping.Unlock()
	p := &m.Process
	p.PID, p.Pipes = t.jvm.PID, t.draft.Dir
	t.awaitClosed()
	t.jvm.Release()
	if _, err := checkOpenFiles(p.PID, t.jvm.Positioned); err != nil {
		return err
	}
	if err := t.runCRIU(m); err != nil {
		return err
	}
	for _, pipe := range t.pipes {
		if err := os.Remove(pipe.Name()); err != nil {
			return err
		}
	}
	for _, held := range (procs.Process{PID: p.PID}).OpenPaths() {
		if path, gone := strings.CutSuffix(held, " (deleted)"); gone && !strings.HasPrefix(path, t.draft.Dir) {
			p.Deleted = append(p.Deleted, path)
		}
	}
	if p.Listening, err = listeners(p.PID); err != nil {
		return err
	}
	if m.Inputs, err = t.jvm.Inputs(p.Logs); err != nil {
		return err
	}
	if p.AttachKey, err = image.Externalize(t.draft.ImageDir(), p.Logs); err != nil {
		return err
	}
	return image.ShareMemory(t.draft.ImageDir(), p.PID, regions)
}

// awaitClosed gives a server a moment to close what its last clients have.
func (t *dumper) awaitClosed() {
	for deadline := time.Now().Add(2 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := checkOpenFiles(t.jvm.PID, func(int) bool { return false }); err == nil {
			return
		}
	}
}

func (t *dumper) runCRIU(m *Message) error {
	images, err := os.Open(t.draft.ImageDir())
	if err != nil {
		return err
	}
	defer images.Close()
	s, err := newSession(t.criu, int(images.Fd()))
	if err != nil {
		return err
	}
	s.options.Pid, s.options.LeaveRunning = new(int32(t.jvm.PID)), new(true)
	// Connections that have ended are dropped, and an open one refuses the snapshot below.
	s.options.TcpSkipInFlight, s.options.TcpClose = new(true), new(true)
	s.options.GhostLimit = new(uint32(64 << 20)) // Libraries unpack their native code, map it and delete it.
	if inUserNamespace() {
		defer exposeDeleted(t.jvm.Deleted())()
	}
	var opened error
	err = s.Dump(s.options, hooks{postDump: func() error {
		m.Process.Logs, opened = checkOpenFiles(t.jvm.PID, t.jvm.Positioned) // Its threads have run since the last check.
		m.Process.Monotonic, m.Process.Boottime = readClock(unix.CLOCK_MONOTONIC), readClock(unix.CLOCK_BOOTTIME)
		// Whatever it did from here on, each restore would do again.
		return unix.Kill(t.jvm.PID, unix.SIGSTOP)
	}})
	if err != nil {
		_, opened = checkOpenFiles(t.jvm.PID, t.jvm.Positioned)
	}
	return cmp.Or(opened, s.explain(err))
}
