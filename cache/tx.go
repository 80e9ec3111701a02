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

// A tx is a change in the making. Its look-ups see its own writes; its scans do not.
type tx struct {
	*ReadView
	// before is what the change builds on. Unlike the tx, any goroutine may read it.
	before  *ReadView
	w       *store.Writer
	meter   *meter // nil in a compaction
	dir     string // of the cache, for scratch files
	payload []byte // reused from record to record
}

// device lets tests stand between a transaction and its file.
var device = func(file store.Device) store.Device { return file }

// update commits what change writes, or nothing if it fails. It waits for the
// lock until ctx ends.
func (c *Cache) update(ctx context.Context, change func(*tx) error) error {
	file, err := c.lock(ctx)
	if err != nil {
		return WithPath(c.path, err)
	}
	defer file.Close()
	m := &meter{File: file, c: c, release: func() {}}
	defer func() { m.release() }()
	t, err := begin(device(m), filepath.Dir(c.path))
	if err != nil {
		return WithPath(c.path, err)
	}
	t.meter = m
	err = change(t)
	if t.w.Err() != nil { // the cause of whatever else went wrong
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
	// Its own reader, since offsets that it has seen are reused if it aborts.
	t := &tx{ReadView: newSnapshot(w, w.Base()), before: newSnapshot(dev, w.Base()), w: w, dir: dir}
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
		// The holder before us may have replaced the file.
		if now, err := os.Stat(c.path); err == nil && os.SameFile(now, opened) {
			return file, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// Flock takes the exclusive lock on f, which lasts until f is closed. It tries
// once even if ctx has ended, and fails with [ErrBusy]. It polls, because a
// thread that waits in flock cannot be called back.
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

// lockBriefly is for a lock that is held for one small write.
func lockBriefly(f *os.File) error {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	return Flock(ctx, f)
}
