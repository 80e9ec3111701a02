package queue

import (
	"os"
	"slices"
	"time"
)

// An Task is work for the builder other than an archive.
type Task string

// The errands.
const (
	Collect Task = "collect" // the cache is damaged or full
	Probe   Task = "probe"   // the JDK whose java is the detail is newer than we know
)

func (e Task) file() string { return folder + string(e) + ".errand" }

// Ask leaves an errand.
func (s Queue) Ask(e Task, detail string) error { return s.Sidecar.WriteFile(e.file(), []byte(detail)) }

// Take removes an errand and returns its detail, if it was asked for.
func (s Queue) Take(e Task) (detail string, asked bool) {
	b, err := os.ReadFile(s.Sidecar.Path(e.file()))
	return string(b), err == nil && os.Remove(s.Sidecar.Path(e.file())) == nil
}

// quiet is how long a JVM must load no class for its start to count as over.
const quiet = 2 * time.Second

// Ripe reports whether all JVMs that record for w have ended or gone quiet.
func (w Work) Ripe() bool {
	return !slices.ContainsFunc(w.Files, func(f File) bool {
		return !f.IsLog && time.Since(f.Changed).Abs() < quiet && f.Recording()
	})
}

// Due reports whether a builder would find something to do at once.
func (s Queue) Due() bool {
	for _, e := range []Task{Collect, Probe} {
		if _, err := os.Stat(s.Sidecar.Path(e.file())); err == nil {
			return true
		}
	}
	return slices.ContainsFunc(s.Pending(), Work.Ripe)
}
