package snapstore

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/cache/codec"
)

// A Process holds what a restore must know about an image without reading it.
type Process struct {
	PID int // It is the id in its own namespace.
	// Pipes is the folder in which its pipes lay, by which CRIU knows them.
	Pipes string
	// Deleted holds the paths of deleted files of which the image has copies.
	Deleted []string
	// Listening holds the addresses that it needs for itself.
	Listening []string
	// Logs are opened anew for each restore.
	Logs []Log
	// AttachKey is the name by which CRIU knows the socket for jcmd, if there is one.
	AttachKey string
	// Monotonic and Boottime are where those clocks stood.
	Monotonic, Boottime time.Duration
}

// Code visits the process's fields for package codec.
func (p *Process) Code(c *codec.Coder) {
	codec.Int(c, &p.PID)
	c.String(&p.Pipes)
	c.Strings(&p.Deleted)
	c.Strings(&p.Listening)
	codec.List(c, &p.Logs, func(l *Log, c *codec.Coder) {
		c.String(&l.Path)
		codec.Int(c, &l.Mode)
	})
	c.String(&p.AttachKey)
	codec.Int(c, &p.Monotonic)
	codec.Int(c, &p.Boottime)
}

// A Log is a file that a process has open, and writes only at its end.
type Log struct {
	Path string
	Mode fs.FileMode // It is given to a new file, if this one has gone.
}

// LogNames names the logs in one folder, with slashes between them.
type LogNames string

// LogsIn returns the names of those logs that lie in dir.
func LogsIn(dir string, logs []Log) LogNames {
	dir, _ = filepath.EvalSymlinks(dir) // The kernel has resolved the paths of the logs.
	var names []string
	for _, log := range logs {
		if filepath.Dir(log.Path) == dir {
			names = append(names, filepath.Base(log.Path))
		}
	}
	return LogNames(strings.Join(names, "/"))
}

// Include reports whether name is that of one of the logs, or of a rotated or compressed
// copy: app.log, app.log.1, app.log-20270104.gz and app-2027-01-04.log all go together.
func (l LogNames) Include(name string) bool {
	return l != "" && slices.ContainsFunc(strings.Split(string(l), "/"), func(log string) bool { return undated(log) == undated(name) })
}

func undated(name string) string {
	for _, suffix := range []string{".gz", ".zip", ".xz", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("0123456789.-_", r) }), "")
}
