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

// launch starts a server and, once that is ready, its keeper.
func (d daemon) launch() error {
	partner, err := d.startServer(running)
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
	partner, err := d.startServer(running)
	if err != nil {
		return err
	}
	go func() { // not in line: only a keeper at work can replace a server that dies meanwhile
		d.conn.DisablePolling()
		if err := systemd.Notify("READY=1"); err != nil {
			d.logger(log).Error("not reported as ready", "error", err)
		}
	}()
	return d.keep(ctx, partner, log)
}

// startServer returns the socket to a server that is ready, which then carries its log.
func (d daemon) startServer(binary string) (*os.File, error) {
	partner, err := d.spawn(server, binary)
	if err != nil {
		return nil, err
	}
	// No more than that is read, since the log that follows may be for another process.
	head, _ := io.ReadAll(io.LimitReader(partner, int64(len(readyLine))))
	if string(head) == readyLine {
		return partner, nil
	}
	defer partner.Close()
	line, _ := bufio.NewReader(io.MultiReader(bytes.NewReader(head), partner)).ReadString('\n')
	if line == "" {
		return nil, errors.New("the server ended before it was ready")
	}
	return nil, errors.New(strings.TrimSpace(line))
}

// keep copies a server's log to out, and starts another server whenever one
// ends, until the mount does. When ctx ends it unmounts, as soon as it can.
func (d daemon) keep(ctx context.Context, partner *os.File, out io.Writer) error {
	log := d.logger(out)
	defer context.AfterFunc(ctx, func() { d.unmountWhenFree(log) })()
	for {
		d.follow(partner, out)
		if err := partner.Close(); err != nil {
			return err
		}
		if unmounted(d.conn.Device, 0) {
			log.Info("unmounted")
			return nil
		}
		log.Warn("the server ended; starting another")
		var err error
		if partner, err = d.restartServer(log); err != nil {
			return err // with the device closed, readers get errors rather than hang
		}
	}
}

// follow copies a server's log to out until that server ends.
func (d daemon) follow(partner *os.File, out io.Writer) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	done := make(chan struct{})
	defer close(done)
	watcher.Go(func() { watchPulse(d.conn.Device, partner, done) })
	if _, err := io.Copy(out, partner); err != nil {
		_, _ = io.Copy(io.Discard, partner) // a log that fails must not look like a server that ended
	}
}

func (d daemon) restartServer(log *slog.Logger) (partner *os.File, err error) {
	for attempt := range 40 {
		// An upgrade may be half done, or broken.
		binary := installed()
		if attempt%2 == 1 {
			binary = running
		}
		if partner, err = d.startServer(binary); err == nil || unmounted(d.conn.Device, 10*attempt) {
			break
		}
		log.Error("the server did not start", "error", err)
	}
	return partner, err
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
