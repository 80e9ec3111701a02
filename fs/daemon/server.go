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

// serve answers the kernel until the mount ends, and restarts the watchdog whenever that dies.
func (d daemon) serve(peer *os.File) error {
	var toWatchdog watchdogSocket
	toWatchdog.socket.Store(peer)
	log := d.logger(&toWatchdog)

	c, _, err := maintenance.Create(d.cachePath)
	if err == nil {
		err = startLivenessThread(d.conn.Device)
	}
	if err == nil {
		traffic := new(fs.Traffic)
		err = fs.Serve(d.conn, c, log, traffic, func() {
			fmt.Fprint(&toWatchdog, readyLine)
			log.Info("serving", "cache", d.cachePath, "pid", os.Getpid())
			go d.superviseWatchdog(&toWatchdog)
			if d.Metrics != "" {
				go d.serveMetrics(metrics.Source{Cache: c, Traffic: traffic}, log)
			}
		})
	}
	if err != nil {
		fmt.Fprintln(&toWatchdog, err)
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

// A watchdogSocket writes to whichever process is the watchdog now.
type watchdogSocket struct{ socket atomic.Pointer[os.File] }

func (w *watchdogSocket) Write(p []byte) (int, error) { return w.socket.Load().Write(p) }

func (d daemon) superviseWatchdog(toWatchdog *watchdogSocket) {
	for {
		_, _ = io.Copy(io.Discard, toWatchdog.socket.Load()) // A watchdog sends nothing, so this waits for its death.
		if unmounted(d.conn.Device, 0) {
			return
		}
		next, err := d.spawn(watchdog, runningBinary)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		} else {
			_ = toWatchdog.socket.Swap(next).Close() // The old socket's other end is gone.
		}
		time.Sleep(10 * time.Millisecond) // A watchdog that keeps crashing must not take a whole CPU.
	}
}
