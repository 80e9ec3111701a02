package view

import (
	"bytes"
	"io"
	"sync"
	"time"

	"classfs/cache"
	"classfs/cache/report"
)

// statsFile is the one file that changes. The kernel asks for its attributes
// before each read, and drops its pages when the mtime has moved.
type statsFile struct {
	mu      sync.Mutex
	content []byte
	mtime   time.Time
	of      *cache.ReadView
	until   time.Time
}

func (v View) statsNode() Node {
	f := &v.stats
	return Node{
		ID: statsID, Name: "stats", Mode: modeFile, Volatile: true,
		stat: func() (int64, time.Time, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			err := f.render(v)
			return int64(len(f.content)), f.mtime, err
		},
		open: func() (*io.SectionReader, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			var err error
			if f.of == nil { // The kernel got the size from an earlier server.
				err = f.render(v)
			}
			return readerOf(f.content), err
		},
	}
}

func (f *statsFile) render(v View) error {
	start := time.Now()
	s, err := v.cache.ReadView()
	if err != nil || s == f.of && start.Before(f.until) {
		return err
	}
	stats, err := report.Gather(v.cache.Path(), s, report.Listings{})
	if err != nil {
		return err
	}
	if table := stats.Table(); !bytes.Equal(table, f.content) {
		f.content, f.mtime = table, start
	}
	f.of = s
	// One cat makes several requests, so a result that was slow to compute is reused.
	if took := time.Since(start); took > 250*time.Millisecond {
		f.until = time.Now().Add(took)
	}
	return nil
}
