package daemon

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"classfs/cache/maintenance"
	"classfs/fs"
	"classfs/fs/metrics"
)

// serve answers the kernel until the mount ends, and sees that there is a keeper.
func (d daemon) serve(partner *os.File) error {
	var line lifeline
	line.socket.Store(partner)
	log := d.logger(&line)

	c, _, err := maintenance.Create(d.cachePath)
	if err == nil {
		err = startPulse(d.conn.Device)
	}
	if err == nil {
		traffic := new(fs.Traffic)
		err = fs.Serve(d.conn, c, log, traffic, func() {
			fmt.Fprint(&line, readyLine)
			log.Info("serving", "cache", d.cachePath, "pid", os.Getpid())
			go d.keepKeeper(&line)
			if d.Metrics != "" {
				go d.serveMetrics(metrics.Source{Cache: c, Traffic: traffic}, log)
			}
		})
	}
	if err != nil {
		fmt.Fprintln(&line, err)
	}
	return err
}

// serveMetrics keeps trying, since the last server may still hold the address,
// and readers must not wait for that.
func (d daemon) serveMetrics(source metrics.Source, log *slog.Logger) {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Minute) {
		listener, err := net.Listen("tcp", d.Metrics)
		if err == nil {
			log.Info("serving metrics", "address", listener.Addr().String())
			err = metrics.Serve(listener, source)
		}
		log.Warn("no metrics", "error", err)
		time.Sleep(pause)
	}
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
