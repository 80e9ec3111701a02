package queue

import (
	"os"
	"slices"
	"time"
)

// A Task is work for the builder other than an archive.
type Task string

// The tasks.
const (
	Collect Task = "collect" // the cache is damaged or full
	Probe   Task = "probe"   // the JDK whose java is the detail is newer than we know
)

func (t Task) file() string { return folder + string(t) + ".task" }

// AddTask leaves a task.
func (q Queue) AddTask(t Task, detail string) error {
	return q.Sidecar.WriteFile(t.file(), []byte(detail))
}

// TakeTask removes a task and returns its detail, if it was asked for.
func (q Queue) TakeTask(t Task) (detail string, asked bool) {
	b, err := os.ReadFile(q.Sidecar.Path(t.file()))
	return string(b), err == nil && os.Remove(q.Sidecar.Path(t.file())) == nil
}

// quiet is how long a JVM must load no class for its start to count as over.
const quiet = 2 * time.Second

// Ready reports whether all JVMs that record for w have ended or gone quiet.
func (w Work) Ready() bool {
	return !slices.ContainsFunc(w.Files, func(f File) bool {
		return !f.IsLog && time.Since(f.Changed).Abs() < quiet && f.Recording()
	})
}

// Due reports whether a builder would find something to do at once.
func (q Queue) Due() bool {
	for _, t := range []Task{Collect, Probe} {
		if _, err := os.Stat(q.Sidecar.Path(t.file())); err == nil {
			return true
		}
	}
	return slices.ContainsFunc(q.Pending(), Work.Ready)
}
