package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
)

// Work is what the queue holds for one key.
type Work struct {
	SpecKey string
	Files   []File // the job and the recordings
}

// A File is a job or a recording, as it was when the queue was listed.
type File struct {
	Path     string
	Recorder string // the JVM that writes it, as procs.Self names it; "" for a job
	// IsLog marks a log, which also grows with each generated class,
	// so its growth is no sign of work.
	IsLog   bool
	Size    int64
	Changed time.Time
}

// processedMtime is the mtime that the builder gives a file which it has dealt with. The
// JVM's next write moves it.
var processedMtime = time.Unix(0, 0)

// Unread reports whether the builder has yet to look at the file as it is.
func (f File) Unread() bool { return !f.IsLog && !f.Changed.Equal(processedMtime) }

// Recording reports whether a JVM may still add to the file.
func (f File) Recording() bool { return f.Recorder != "" && procs.Alive(f.Recorder) }

// Pending returns the work that has something unread, or something to clear away.
func (q Queue) Pending() []Work {
	entries, _ := os.ReadDir(q.Sidecar.Path(folder))
	var all []Work
	for _, entry := range entries {
		key, rest, _ := strings.Cut(entry.Name(), ".")
		recorder, isList := strings.CutSuffix(rest, listEnd)
		logger, isLog := strings.CutSuffix(strings.TrimSuffix(rest, rotatedEnd), logEnd)
		switch {
		case isList:
		case strings.HasSuffix(rest, loaderListEnd):
			recorder = strings.TrimSuffix(rest, loaderListEnd)
		case isLog:
			recorder = logger
		case rest == "job":
			recorder = ""
		default:
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		if len(all) == 0 || all[len(all)-1].SpecKey != key {
			all = append(all, Work{SpecKey: key})
		}
		w := &all[len(all)-1]
		w.Files = append(w.Files, File{q.Sidecar.Path(folder + entry.Name()), recorder, isLog, info.Size(), info.ModTime()})
	}
	return slices.DeleteFunc(all, func(w Work) bool {
		return !slices.ContainsFunc(w.Files, File.Unread) && slices.ContainsFunc(w.Files, File.Recording)
	})
}

// Done marks w as dealt with. A JVM that still runs keeps its recording, and
// the job stays for the sake of what it may yet load.
func (w Work) Done() error {
	var errs []error
	keepJob := false
	for _, f := range w.Files {
		if f.Recorder != "" {
			keep, err := f.finish(f.Recording())
			keepJob, errs = keepJob || keep, append(errs, err)
		}
	}
	for _, f := range w.Files {
		if f.Recorder == "" {
			_, err := f.finish(keepJob)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// finish removes f or marks it read, unless it has changed since it was listed.
func (f File) finish(keep bool) (kept bool, err error) {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil || info.Size() != f.Size || !info.ModTime().Equal(f.Changed):
		return true, err
	case keep:
		return true, os.Chtimes(f.Path, time.Time{}, processedMtime)
	}
	return false, os.Remove(f.Path)
}

// Lock makes the caller the only builder of this cache until it closes the
// file. One at a time keeps a burst of launches from flooding the CPUs.
func (q Queue) Lock(ctx context.Context) (*os.File, error) {
	f, err := q.Sidecar.OpenFile(sidecar.BuilderLock, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	if err := cache.Flock(ctx, f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// TakeOver is [Queue.Lock] for a caller that somebody waits for. A detached builder makes way.
func (q Queue) TakeOver(ctx context.Context) (*os.File, error) {
	waiting, err := q.Sidecar.OpenFile(sidecar.WaitingLock, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	if err := cache.FlockShared(ctx, waiting); err != nil {
		return nil, err
	}
	return q.Lock(ctx)
}

// IsAwaited reports whether anybody is in [Queue.TakeOver].
func (q Queue) IsAwaited() bool {
	waiting, err := os.Open(q.Sidecar.Path(sidecar.WaitingLock))
	if err != nil {
		return false
	}
	defer waiting.Close()
	return errors.Is(syscall.Flock(int(waiting.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Unread returns how many recordings of a key the builder has yet to read.
func (q Queue) Unread(key string) (n int) {
	for _, w := range q.Pending() {
		for _, f := range w.Files {
			if w.SpecKey == key && strings.HasSuffix(f.Path, listEnd) && f.Unread() && f.Size > 0 {
				n++
			}
		}
	}
	return n
}

// Fail notes why the archive of a key could not be built.
func (q Queue) Fail(key string, cause error) error {
	f, err := q.Sidecar.OpenFile(folder+key+".failed", os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, strings.ReplaceAll(cause.Error(), "\n", "; "))
	return errors.Join(err, f.Close())
}

// ClearFailures forgets the key's failures.
func (q Queue) ClearFailures(key string) error {
	return os.RemoveAll(q.Sidecar.Path(folder + key + ".failed"))
}

// Failure returns why the key's last build failed, and when to try again:
// after ten minutes, then twice as long each time, up to about a day.
func (q Queue) Failure(key string) (cause string, retry time.Time) {
	path := q.Sidecar.Path(folder + key + ".failed")
	info, err := os.Stat(path)
	if err != nil {
		return "", time.Time{}
	}
	log, _ := os.ReadFile(path)
	lines := bytes.Split(bytes.TrimSpace(log), []byte("\n"))
	return string(lines[len(lines)-1]), info.ModTime().Add(10 * time.Minute << min(len(lines)-1, 7))
}
