package view

import (
	"bytes"
	"io"
	"sync"
	"time"

	"classfs/cache/report"
)

// statsFile is the one file that changes. The kernel asks for its attributes
// before each read, and drops its pages when the mtime has moved.
type statsFile struct {
	mu      sync.Mutex
	content []byte
	mtime   int64
	until   time.Time
}

func (v View) statsNode() Node {
	f := &v.stats
	return Node{
		ID: statsID, Name: "stats", Mode: modeFile, Volatile: true,
		stat: func() (int64, int64, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			err := f.render(v)
			return int64(len(f.content)), f.mtime, err
		},
		open: func() (*io.SectionReader, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			return readerOf(f.content), nil
		},
	}
}

func (f *statsFile) render(v View) error {
	start := time.Now()
	if start.Before(f.until) {
		return nil
	}
	s, err := v.cache.Snapshot()
	if err != nil {
		return err
	}
	stats, err := report.Gather(v.cache.Path(), s, report.Listings{})
	if err != nil {
		return err
	}
	if table := stats.Table(); !bytes.Equal(table, f.content) {
		f.content, f.mtime = table, max(start.Unix(), f.mtime+1)
	}
	// One cat asks several times, which a huge cache must not multiply.
	if took := time.Since(start); took > 100*time.Millisecond {
		f.until = time.Now().Add(took)
	}
	return nil
}
