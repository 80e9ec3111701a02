package queue

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"classfs/cache/procs"
	"classfs/cache/sidecar"
)

// The endings of what a JVM writes.
const (
	listEnd       = ".list"
	loaderListEnd = ".own"
	logEnd        = ".log"
	rotatedEnd    = ".0" // after a log's name
	profileEnd    = ".profile"
)

// RecordingPath returns the file in which the JVM that recorder names lists its
// classes. The builder leaves an unfinished one alone until it is given to [Queue.SubmitFinished].
func (q Queue) RecordingPath(key, recorder string, unfinished bool) string {
	path := q.Sidecar.Path(folder + key + "." + recorder + listEnd)
	if unfinished {
		path += sidecar.Unfinished
	}
	return path
}

// LogPath returns where the JVM that writes a recording may also log its classes.
func LogPath(recording string) string { return beside(recording, logEnd) }

// LoaderListPath returns where the loader of a fat jar lists its classes, which the recording lacks.
func LoaderListPath(recording string) string { return beside(recording, loaderListEnd) }

// ProfilePath returns where the JVM that writes an unfinished recording leaves its profile.
func ProfilePath(recording string) string { return beside(recording, profileEnd) }

func beside(recording, end string) string {
	i := strings.LastIndex(recording, listEnd)
	return recording[:i] + end + recording[i+len(listEnd):]
}

// Create makes an empty recording.
func (q Queue) Create(recording string) error {
	f, err := q.Sidecar.OpenFile(folder+filepath.Base(recording), os.O_WRONLY)
	if err != nil {
		return err
	}
	return f.Close()
}

// SubmitFinished submits a job with its finished recording, whatever has failed before.
func (q Queue) SubmitFinished(ctx context.Context, j *Job, recording string) error {
	ended := q.RecordingPath(j.Spec.Key(), "ended-"+procs.Self(), false)
	lock, err := q.TakeOver(ctx) // or a builder might see only some of them
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, companion := range []func(string) string{LogPath, LoaderListPath} {
		if err := os.Rename(companion(recording), companion(ended)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(q.ClearFailures(j.Spec.Key()), os.Rename(recording, ended), q.Submit(j))
}

// Discard removes what is left of an unfinished recording. A collection takes what it cannot.
func Discard(recording string) {
	for _, path := range []string{recording, LoaderListPath(recording), LogPath(recording), LogPath(recording) + rotatedEnd, ProfilePath(recording)} {
		_ = os.Remove(path)
	}
}
