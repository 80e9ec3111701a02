package daemon

import (
	"bufio"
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

// launch starts a server and, once that is ready, its keeper.
func (d daemon) launch() error {
	partner, _, err := d.startServer(running)
	if err != nil {
		return err
	}
	if err := errors.Join(d.start(keeper, running, partner), partner.Close()); err != nil {
		return err
	}
	d.conn.DisablePolling()
	return nil
}

// keepHere makes this process the keeper of a new server.
func (d daemon) keepHere(ctx context.Context, log io.Writer) error {
	partner, rest, err := d.startServer(running)
	if err != nil {
		return err
	}
	go func() { // not in line: only a keeper at work can replace a server that dies meanwhile
		d.conn.DisablePolling()
		if err := systemd.Notify("READY=1"); err != nil {
			d.logger(log).Error("not reported as ready", "error", err)
		}
	}()
	return d.keep(ctx, partner, rest, log)
}

// startServer returns the socket to a server that is ready, and a reader of its log.
func (d daemon) startServer(binary string) (*os.File, io.Reader, error) {
	partner, err := d.spawn(server, binary)
	if err != nil {
		return nil, nil, err
	}
	r := bufio.NewReader(partner)
	line, _ := r.ReadString('\n')
	if line == readyLine {
		return partner, r, nil
	}
	defer partner.Close()
	if line == "" {
		return nil, nil, errors.New("the server ended before it was ready")
	}
	return nil, nil, errors.New(strings.TrimSpace(line))
}

// keep copies a server's log to out, and starts another server whenever one
// ends, until the mount does. When ctx ends it unmounts, as soon as it can.
func (d daemon) keep(ctx context.Context, partner *os.File, serverLog io.Reader, out io.Writer) error {
	log := d.logger(out)
	defer context.AfterFunc(ctx, func() { d.unmountWhenFree(log) })()
	for {
		d.follow(partner, serverLog, out)
		if err := partner.Close(); err != nil {
			return err
		}
		if unmounted(d.conn.Device, 0) {
			log.Info("unmounted")
			return nil
		}
		log.Warn("the server ended; starting another")
		var err error
		if partner, serverLog, err = d.restartServer(log); err != nil {
			return err // with the device closed, readers get errors rather than hang
		}
	}
}

// follow copies a server's log to out until that server ends.
func (d daemon) follow(partner *os.File, serverLog io.Reader, out io.Writer) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	done := make(chan struct{})
	defer close(done)
	watcher.Go(func() { watchPulse(d.conn.Device, partner, done) })
	if _, err := io.Copy(out, serverLog); err != nil {
		_, _ = io.Copy(io.Discard, serverLog) // a log that fails must not look like a server that ended
	}
}

func (d daemon) restartServer(log *slog.Logger) (partner *os.File, serverLog io.Reader, err error) {
	for attempt := range 40 {
		// An upgrade may be half done, or broken.
		binary := installed()
		if attempt%2 == 1 {
			binary = running
		}
		if partner, serverLog, err = d.startServer(binary); err == nil || unmounted(d.conn.Device, 10*attempt) {
			break
		}
		log.Error("the server did not start", "error", err)
	}
	return partner, serverLog, err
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
		// However long JVMs run, systemd must not take this for a hang and kill their server.
		_ = systemd.Notify("EXTEND_TIMEOUT_USEC=60000000", "STATUS=Waiting to unmount "+report.Printable(last)) // sent again shortly
		time.Sleep(500 * time.Millisecond)
	}
}
