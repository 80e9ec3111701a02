package helper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/jar"
)

// lockTimeout bounds the wait for other writers, so that a stuck one does not leave a process behind for each
// JVM.
const lockTimeout = time.Minute

// Store reads a whole batch from the library, and then adds each loader's entries to its derived classpath. A
// loader that is refused does not stop the others.
func Store(ctx context.Context, cachePath string, stream io.Reader) error {
	b, err := readBatch(stream)
	if err != nil {
		return err
	}
	started, err := timeOfTick(b.startTicks)
	if err != nil {
		return err
	}
	c, err := cache.Open(cachePath)
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	var errs []error
	for _, l := range b.loaders {
		if err := l.store(ctx, c, started); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", l.name, err))
		}
	}
	return errors.Join(append(errs, maintenance.CollectIfOverLimit(ctx, c))...)
}

// timeOfTick converts a start time of /proc/PID/stat.
func timeOfTick(ticks int64) (time.Time, error) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs.
	now := time.Now()                  // The clock is read first, so that any delay errs on the early side.
	var uptime unix.Timespec
	err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	return now.Round(0).Add(time.Duration(ticks)*tick - time.Duration(uptime.Nano())), err
}

func (l *loader) store(ctx context.Context, c *cache.Cache, jvmStarted time.Time) (err error) {
	d := cache.Derivation{Name: l.name, About: l.about, Entries: l.entries}
	for _, seen := range l.classPath {
		d.Paths = append(d.Paths, cache.Absolute(seen.path))
	}
	if d.Sources, err = l.sources(d.Paths, jvmStarted); err != nil {
		return err
	}
	var size int64
	for _, content := range l.entries {
		size += int64(len(content))
	}
	return maintenance.RetryAfterGC(ctx, c, 2*size, func() error { return c.Derive(ctx, d) })
}

// sources returns the stamps of the loader's class path, provided that they are
// of the files that it read. That takes two tests. No file may have changed since
// the JVM started, for the JDK keeps jars open and goes on reading a replaced one.
// And each path must lead where it did at registration, for a link or a renamed
// folder can bring in files that were written long before.
func (l *loader) sources(paths []string, since time.Time) ([]cache.Source, error) {
	if l.registered.Before(since) { // A process restored from a snapshot is older than its start time says.
		since = l.registered
	}
	elements, sources, err := cache.InspectClassPath(paths)
	if err != nil {
		return nil, err
	}
	for i, source := range sources {
		stamp := source.Stamp
		if i < len(elements) && isListedButMissing(elements[i], source) {
			stamp = stampOf(filepath.Dir(source.Path)) // The folder's stamp shows whether the file was deleted meanwhile.
		}
		if time.Unix(0, stamp.Ctime).After(since) || stamp.SettlesAt().After(since) {
			return nil, cache.WithPath(source.Path, cache.ErrOutdated)
		}
	}
	for _, seen := range l.classPath {
		if now := stampOf(seen.path); now.Inode != seen.inode || time.Unix(0, now.Ctime).UnixMicro() != seen.ctimeMicros {
			return nil, cache.WithPath(seen.path, cache.ErrOutdated)
		}
	}
	return sources, nil
}

func isListedButMissing(e jar.Element, source cache.Source) bool {
	return e.Listed && source.Stamp == cache.Stamp{}
}

// stampOf returns the stamp of a file, or of a folder without what is in it.
func stampOf(path string) cache.Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return cache.Stamp{}
	}
	return cache.StampOf(info)
}
