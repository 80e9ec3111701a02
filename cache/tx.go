package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache/internal/store"
)

// ErrBusy reports that another process held the cache's lock for longer than
// the caller would wait.
var ErrBusy = errors.New("locked by another process")

// A tx is a write transaction. Its look-ups see its own writes, but its scans do not.
type tx struct {
	*ReadView
	// before is the state that the transaction started from. Unlike the tx, any goroutine may read it.
	before  *ReadView
	w       *store.Writer
	quota   *quotaFile // quota is nil in a compaction.
	dir     string     // dir is the cache's folder, where scratch files go.
	payload []byte     // payload is a buffer that all records reuse.
}

// wrapDevice lets tests intercept a transaction's file operations.
var wrapDevice = func(file store.Device) store.Device { return file }

// update commits what change writes, or nothing if it fails. It waits for the
// lock until ctx ends.
func (c *Cache) update(ctx context.Context, change func(*tx) error) error {
	file, err := c.lock(ctx)
	if err != nil {
		return WithPath(c.path, err)
	}
	defer file.Close()
	m := &quotaFile{File: file, c: c, release: func() {}}
	defer func() { m.release() }()
	t, err := begin(wrapDevice(m), filepath.Dir(c.path))
	if err != nil {
		return WithPath(c.path, err)
	}
	t.quota = m
	err = change(t)
	if t.w.Err() != nil { // A write error is the cause of any other error.
		err = WithPath(c.path, t.w.Err())
	}
	if err != nil || len(t.pending) == 0 {
		return errors.Join(err, t.w.Abort())
	}
	if err := t.commit(); err != nil {
		return WithPath(c.path, err)
	}
	return nil
}

func begin(dev store.Device, dir string) (*tx, error) {
	w, err := store.Begin(dev)
	if err != nil {
		return nil, err
	}
	// The transaction gets its own reader, because the offsets that it caches are reused if it aborts.
	t := &tx{ReadView: newReadView(w, w.Base()), before: newReadView(dev, w.Base()), w: w, dir: dir}
	t.pending = map[string]string{}
	return t, nil
}

func (t *tx) commit() error {
	root, err := t.index.Apply(t.w, t.pending)
	if err != nil {
		t.w.Fail(err)
	}
	return t.w.Commit(root)
}

func (t *tx) newID() ID { return ID(t.w.NewID()) }

// scratch returns a file with no name on the cache's disk, which unlike /tmp is
// known to be writable and unlikely to be memory.
func (t *tx) scratch() (*os.File, error) {
	f, err := os.CreateTemp(t.dir, ".classfs-scratch-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}

// lock opens the file for writing and makes the caller its only writer until
// the file is closed.
func (c *Cache) lock(ctx context.Context) (*os.File, error) {
	for {
		file, opened, err := openRegular(c.path, os.O_RDWR)
		if err != nil {
			return nil, err
		}
		if err := Flock(ctx, file); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		// The previous holder of the lock may have replaced the file.
		if now, err := os.Stat(c.path); err == nil && os.SameFile(now, opened) {
			return file, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// Flock takes the exclusive lock on f, which lasts until f is closed. It tries once even if ctx has ended, and
// fails with [ErrBusy]. It polls, because a blocking flock cannot be cancelled.
func Flock(ctx context.Context, f *os.File) error { return flock(ctx, f, unix.LOCK_EX) }

// FlockShared is [Flock] for the shared lock.
func FlockShared(ctx context.Context, f *os.File) error { return flock(ctx, f, unix.LOCK_SH) }

func flock(ctx context.Context, f *os.File, how int) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		err := unix.Flock(int(f.Fd()), how|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err)
		}
		select {
		case <-ctx.Done():
			return ErrBusy
		case <-time.After(pause):
		}
	}
}

// lockBriefly waits half a second for a lock that others hold only for one small write.
func lockBriefly(f *os.File) error {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	return Flock(ctx, f)
}
