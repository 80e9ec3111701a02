package daemon

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"classfs/cache/report"
	"classfs/fs/systemd"
)

// startInBackground starts a server and, once that is ready, its watchdog.
func (d daemon) startInBackground() error {
	peer, err := d.startServer(runningBinary)
	if err != nil {
		return err
	}
	if err := errors.Join(d.start(watchdog, runningBinary, peer), peer.Close()); err != nil {
		return err
	}
	d.conn.DisablePolling()
	return nil
}

// runInForeground starts a server and makes this process its watchdog.
func (d daemon) runInForeground(ctx context.Context, log io.Writer) error {
	peer, err := d.startServer(runningBinary)
	if err != nil {
		return err
	}
	go func() { // This must not block the watchdog, since the server may die meanwhile.
		d.conn.DisablePolling()
		if err := systemd.Notify("READY=1"); err != nil {
			d.logger(log).Error("not reported as ready", "error", err)
		}
	}()
	return d.superviseServer(ctx, peer, log)
}

// startServer starts a server and waits until it is ready. The returned socket carries the server's log.
func (d daemon) startServer(binary string) (*os.File, error) {
	peer, err := d.spawn(server, binary)
	if err != nil {
		return nil, err
	}
	// Only readyLine is read, since the log that follows may be for another process.
	head, _ := io.ReadAll(io.LimitReader(peer, int64(len(readyLine))))
	if string(head) == readyLine {
		return peer, nil
	}
	defer peer.Close()
	line, _ := bufio.NewReader(io.MultiReader(bytes.NewReader(head), peer)).ReadString('\n')
	if line == "" {
		return nil, errors.New("the server ended before it was ready")
	}
	return nil, errors.New(strings.TrimSpace(line))
}

// superviseServer copies a server's log to out, and starts another server whenever one ends, until the mount
// does. When ctx ends, it unmounts as soon as the mount is unused.
func (d daemon) superviseServer(ctx context.Context, peer *os.File, out io.Writer) error {
	log := d.logger(out)
	defer context.AfterFunc(ctx, func() { d.unmountWhenFree(log) })()
	for {
		d.copyLog(peer, out)
		if err := peer.Close(); err != nil {
			return err
		}
		if unmounted(d.conn.Device, 0) {
			log.Info("unmounted")
			return nil
		}
		log.Warn("the server ended; starting another")
		var err error
		if peer, err = d.restartServer(log); err != nil {
			return err // Once the device is closed, readers get errors rather than hang.
		}
	}
}

// copyLog copies a server's log to out until that server ends.
func (d daemon) copyLog(peer *os.File, out io.Writer) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	done := make(chan struct{})
	defer close(done)
	watcher.Go(func() { watchLiveness(d.conn.Device, peer, done) })
	if _, err := io.Copy(out, peer); err != nil {
		_, _ = io.Copy(io.Discard, peer) // A failing log must not look like a server that ended.
	}
}

func (d daemon) restartServer(log *slog.Logger) (peer *os.File, err error) {
	for attempt := range 40 {
		// The attempts alternate between the binaries, because an upgrade may be half done or broken.
		binary := installedBinary()
		if attempt%2 == 1 {
			binary = runningBinary
		}
		if peer, err = d.startServer(binary); err == nil || unmounted(d.conn.Device, 10*attempt) {
			break
		}
		log.Error("the server did not start", "error", err)
	}
	return peer, err
}

func (d daemon) unmountWhenFree(log *slog.Logger) {
	var last string
	for !unmounted(d.conn.Device, 0) {
		err := Unmount(d.conn.Dir)
		if err == nil {
			return
		}
		if err.Error() != last {
			last = err.Error()
			log.Warn("waiting to unmount", "error", err)
		}
		// JVMs may run for long, and systemd must not take the wait for a hang and kill their server.
		_ = systemd.Notify("EXTEND_TIMEOUT_USEC=60000000", "STATUS=Waiting to unmount "+report.Printable(last)) // The loop sends it again.
		time.Sleep(500 * time.Millisecond)
	}
}
