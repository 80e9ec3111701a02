package sidecar

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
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

// appSeparator stands between a counter's name and its application.
const appSeparator = "@"

// Count adds one to the counter with this name.
func (d Dir) Count(name string) error { return d.appendByte(counters+"/"+name, '.') }

// CountFor is [Dir.Count] on behalf of an application, which may be "".
func (d Dir) CountFor(app, name string) error {
	return d.Count(strings.TrimSuffix(name+appSeparator+app, appSeparator))
}

// A Counter is how often something has happened, for one application or for none.
type Counter struct {
	Name, App string
	Count     int64
	Last      time.Time
}

// Counters returns all counters.
func (d Dir) Counters() (all []Counter) {
	d.eachFile(counters+"/*", func(file string, info fs.FileInfo) {
		name, app, _ := strings.Cut(path.Base(file), appSeparator)
		all = append(all, Counter{name, app, info.Size(), info.ModTime()})
	})
	return all
}

// Counts returns the total of each counter over all applications.
func (d Dir) Counts() map[string]int64 {
	counts := map[string]int64{}
	for _, c := range d.Counters() {
		counts[c.Name] += c.Count
	}
	return counts
}

// NoteUse records that the thing with this key was used now. The caller tells its
// uses apart by kind.
func (d Dir) NoteUse(key string, kind byte) error { return d.appendByte(uses+"/"+key, kind) }

// ClasspathKey returns the key under which the uses of a classpath through a mount are noted.
func ClasspathKey(name string) string { return "classpath." + name }

// Usage sums up the uses of one thing.
type Usage struct {
	Count int64
	Last  time.Time
	Kinds []byte // They are those of the first uses.
}

// Usage returns what [Dir.NoteUse] has recorded for a key.
func (d Dir) Usage(key string) Usage {
	f, err := os.Open(d.Path(uses, key))
	if err != nil {
		return Usage{}
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Usage{}
	}
	kinds, _ := io.ReadAll(io.LimitReader(f, 512))
	return Usage{info.Size(), info.ModTime(), kinds}
}

// LastUse returns when key was last used, or the zero time.
func (d Dir) LastUse(key string) time.Time {
	info, err := os.Stat(d.Path(uses, key))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// LastActivity returns when anything was last used or counted, or the zero time.
func (d Dir) LastActivity() (last time.Time) {
	for _, folder := range []string{uses, counters} {
		d.eachFile(folder+"/*", func(_ string, info fs.FileInfo) {
			if info.ModTime().After(last) {
				last = info.ModTime()
			}
		})
	}
	return last
}

// CrashPath returns the file that a JVM makes if it crashes while it uses an archive.
func (d Dir) CrashPath(a *cache.Archive) string { return d.Path(uses, "crashed."+a.Name) }

// CrashTime returns when that happened, or the zero time.
func (d Dir) CrashTime(a *cache.Archive) time.Time { return d.LastUse(path.Base(d.CrashPath(a))) }

func unchecked(a *cache.Archive) string { return "unchecked." + a.Name }

// MarkUnchecked notes that no run has yet shown whether an archive lacks classes.
func (d Dir) MarkUnchecked(a *cache.Archive) error { return d.NoteUse(unchecked(a), 0) }

// MarkChecked undoes [Dir.MarkUnchecked].
func (d Dir) MarkChecked(a *cache.Archive) error { return os.RemoveAll(d.Path(uses, unchecked(a))) }

// IsUnchecked reports whether an archive has the mark of [Dir.MarkUnchecked].
func (d Dir) IsUnchecked(a *cache.Archive) bool { return !d.LastUse(unchecked(a)).IsZero() }

func superseded(a *cache.Archive) string { return "superseded." + a.SpecKey }

// MarkSuperseded notes that the launches which an archive was for were taken to have ended.
func (d Dir) MarkSuperseded(a *cache.Archive) error { return d.NoteUse(superseded(a), 0) }

// HasReturned reports whether an archive was built after its launches had got the mark of [Dir.MarkSuperseded].
func (d Dir) HasReturned(a *cache.Archive) bool {
	marked := d.LastUse(superseded(a))
	return !marked.IsZero() && marked.Unix() <= a.Created
}
