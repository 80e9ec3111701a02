package queue

import (
	"os"
	"strings"
	"time"
)

// A build costs seconds of CPU and tens of megabytes, which a class path that
// never recurs, such as a build tool's, would waste. So archives are built on
// first sight only up to a number that have not been asked for again.
const (
	maxUnprovenPerApp = 4
	maxUnproven       = 16
	unprovenFor       = 24 * time.Hour
)

const unproven = "unproven/"

// Admits reports whether a slot that was never seen before should be built.
func (s Queue) Admits(app string) bool {
	entries, _ := os.ReadDir(s.Sidecar.Path(unproven))
	all, ofApp := 0, 0
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) < unprovenFor {
			all++
			if strings.HasPrefix(entry.Name(), app+".") {
				ofApp++
			}
		}
	}
	return all < maxUnproven && ofApp < maxUnprovenPerApp
}

// MarkFirstSeen notes that a slot is built on first sight.
func (s Queue) MarkFirstSeen(app, slot string) error {
	return s.Sidecar.WriteFile(unproven+app+"."+slot, nil)
}

// MarkReused notes that a slot has come a second time.
func (s Queue) MarkReused(app, slot string) error {
	return os.RemoveAll(s.Sidecar.Path(unproven + app + "." + slot))
}
