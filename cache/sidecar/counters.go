package sidecar

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"classfs/cache"
)

// appendByte is atomic among processes, needs no lock, and leaves a count and a
// time of last use in the file's size and mtime.
func (d Dir) appendByte(name string, b byte) error {
	f, err := d.OpenFile(name, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = f.Write([]byte{b})
	return errors.Join(err, f.Close())
}

// The counters of builds. Those of launches are named by outcome and reason.
const (
	Built       = "build.done"
	BuildFailed = "build.failed"
)

// Count adds one to the counter with this name.
func (d Dir) Count(name string) error { return d.appendByte("tally/"+name, '.') }

// Counts returns all counters.
func (d Dir) Counts() map[string]int64 {
	counts := map[string]int64{}
	entries, _ := os.ReadDir(d.Path("tally"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			counts[entry.Name()] = info.Size()
		}
	}
	return counts
}

// NoteUse records that the thing with this key was used now. The trait is one
// byte by which the caller tells its uses apart.
func (d Dir) NoteUse(key string, trait byte) error { return d.appendByte("used/"+key, trait) }

// ClasspathKey returns the key under which the uses of a classpath through a mount are noted.
func ClasspathKey(name string) string { return "classpath." + name }

// Uses returns how often key was used, and the traits of the first uses.
func (d Dir) Uses(key string) (count int64, traits []byte) {
	f, err := os.Open(d.Path("used", key))
	if err != nil {
		return 0, nil
	}
	defer f.Close()
	traits, _ = io.ReadAll(io.LimitReader(f, 512))
	count, _ = f.Seek(0, io.SeekEnd)
	return count, traits
}

// LastUse returns when key was last used, or the zero time.
func (d Dir) LastUse(key string) time.Time {
	info, err := os.Stat(d.Path("used", key))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// CrashPath returns the file that a JVM makes if it crashes while it uses an archive.
func (d Dir) CrashPath(a *cache.Archive) string { return d.Path("used", "crashed."+a.Name) }

// CrashTime returns when that happened, or the zero time.
func (d Dir) CrashTime(a *cache.Archive) time.Time { return d.LastUse(filepath.Base(d.CrashPath(a))) }
