package daemon

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"classfs/cache/upkeep"
	"classfs/fs"
)

// serve answers the kernel until the mount ends, and sees that there is a keeper.
func (d daemon) serve(partner *os.File) error {
	var line lifeline
	line.socket.Store(partner)
	log := slog.New(slog.NewTextHandler(&line, nil))

	c, _, err := upkeep.Create(d.cachePath)
	if err == nil {
		err = startPulse(d.conn.Device)
	}
	if err == nil {
		err = fs.Serve(d.conn, c, log, func() {
			fmt.Fprint(&line, readyLine)
			go d.keepKeeper(&line)
		})
	}
	if err != nil {
		fmt.Fprintln(&line, err)
	}
	return err
}

// A lifeline is the socket to whichever process is the keeper now.
type lifeline struct{ socket atomic.Pointer[os.File] }

func (l *lifeline) Write(p []byte) (int, error) { return l.socket.Load().Write(p) }

func (d daemon) keepKeeper(line *lifeline) {
	for {
		_, _ = io.Copy(io.Discard, line.socket.Load()) // a keeper sends nothing, so this waits for its end
		if unmounted(d.conn.Device, 0) {
			return
		}
		next, err := d.spawn(keeper, running)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		} else {
			_ = line.socket.Swap(next).Close() // its other end is gone
		}
		time.Sleep(10 * time.Millisecond) // a keeper that cannot live must not take a whole CPU
	}
}
