package spool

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
func (s Spool) Admits(app string) bool {
	entries, _ := os.ReadDir(s.Annex.Path(unproven))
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

// Venture notes that a slot is built on first sight.
func (s Spool) Venture(app, slot string) error { return s.Annex.WriteFile(unproven+app+"."+slot, nil) }

// Prove notes that a slot has come a second time.
func (s Spool) Prove(app, slot string) error {
	return os.RemoveAll(s.Annex.Path(unproven + app + "." + slot))
}
