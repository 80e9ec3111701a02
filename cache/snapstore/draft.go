package snapstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/codec"
)

const draftPrefix = ".new-"

// A Draft is a snapshot that is being taken, which nobody else sees.
type Draft struct {
	Snapshot
	store Store
	lock  *os.File // It tells Sweep that the draft is in use.
}

// Draft begins a snapshot, with an empty ImageDir.
func (v Store) Draft(ctx context.Context) (*Draft, error) {
	if err := cmp.Or(v.create(), v.Sweep()); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(v.path, draftPrefix+"draft")
	if err != nil {
		return nil, err
	}
	d := &Draft{Snapshot: Snapshot{Dir: dir}, store: v}
	if d.lock, err = os.Open(dir); err == nil {
		err = cmp.Or(cache.Flock(ctx, d.lock), os.Mkdir(d.ImageDir(), 0o700))
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close removes the draft, or the snapshot that it has replaced.
func (d *Draft) Close() error { return errors.Join(os.RemoveAll(d.Dir), d.lock.Close()) }

// Publish makes the draft the snapshot of its Name, all at once.
func (d *Draft) Publish() (*Snapshot, error) {
	d.Created = time.Now().Unix()
	for i := range d.Inputs {
		if in := &d.Inputs[i]; in.Aspect == Content && in.read(false) != nil {
			return nil, fmt.Errorf("%s %w", in.Path, ErrStale)
		}
	}
	if err := cmp.Or(d.Stale(), d.sealImage()); err != nil {
		return nil, err
	}
	if err := os.WriteFile(d.manifestPath(), codec.Seal(d.code), 0o600); err != nil {
		return nil, err
	}
	path := filepath.Join(d.store.path, d.Name)
	err := os.Rename(d.Dir, path)
	if errors.Is(err, fs.ErrExist) {
		err = unix.Renameat2(unix.AT_FDCWD, d.Dir, unix.AT_FDCWD, path, unix.RENAME_EXCHANGE)
	}
	if err != nil {
		return nil, err
	}
	return d.store.Named(d.Name)
}

// sealImage takes over the files that another user's CRIU wrote. It also syncs the image, so that its stamps can be trusted after a power cut too.
func (d *Draft) sealImage() error {
	entries, err := os.ReadDir(d.ImageDir())
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o400)
	if d.ForOtherUser {
		if mode, err = 0o444, os.Chmod(d.ImageDir(), 0o755); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		path := filepath.Join(d.ImageDir(), entry.Name())
		if err := cmp.Or(os.Chown(path, os.Geteuid(), -1), os.Chmod(path, mode)); err != nil {
			return err
		}
		file := Observe(path, Content)
		if err := file.read(true); err != nil {
			return cache.WithPath(path, err)
		}
		file.Path = entry.Name()
		d.image = append(d.image, file)
	}
	return nil
}
