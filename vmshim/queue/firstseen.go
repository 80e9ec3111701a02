package queue

import (
	"os"
	"strings"
	"time"

	"classfs/cache/sidecar"
)

// A build costs seconds of CPU and tens of megabytes, which a class path that
// never recurs, such as a build tool's, would waste. So archives are built on
// first sight only up to a number that have not been asked for again.
const (
	maxFirstSeenPerApp = 4
	maxFirstSeen       = 16
	firstSeenFor       = 24 * time.Hour
)

const firstSeen = sidecar.FirstSeen + "/"

// MayBuildOnFirstSight reports whether a key that was never seen before should be built.
func (q Queue) MayBuildOnFirstSight(app string) bool {
	entries, _ := os.ReadDir(q.Sidecar.Path(firstSeen))
	all, ofApp := 0, 0
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) < firstSeenFor {
			all++
			if strings.HasPrefix(entry.Name(), app+".") {
				ofApp++
			}
		}
	}
	return all < maxFirstSeen && ofApp < maxFirstSeenPerApp
}

// MarkFirstSeen notes that a key is built on first sight.
func (q Queue) MarkFirstSeen(app, key string) error {
	return q.Sidecar.WriteFile(firstSeen+app+"."+key, nil)
}

// MarkReused notes that a key has come a second time.
func (q Queue) MarkReused(app, key string) error {
	return os.RemoveAll(q.Sidecar.Path(firstSeen + app + "." + key))
}
