package annex

import (
	"os"
	"time"
)

// Count adds one to the counter with this name.
func (d Dir) Count(name string) error { return d.appendByte("tally/"+name, '.') }

// Counts returns all counters.
func (d Dir) Counts() map[string]int64 {
	counts := map[string]int64{}
	entries, _ := os.ReadDir(d.Path("tally"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			counts[entry.Name()] = info.Size()
		}
	}
	return counts
}

// NoteUse records that the thing with this key was used now. The trait is one
// byte by which the caller tells its uses apart.
func (d Dir) NoteUse(key string, trait byte) error { return d.appendByte("used/"+key, trait) }

// Uses returns how often key was used, and the traits of the first uses.
func (d Dir) Uses(key string) (count int64, traits []byte) {
	traits, count = readHead(d.Path("used", key), 512)
	return count, traits
}

// LastUse returns when key was last used, or the zero time.
func (d Dir) LastUse(key string) time.Time {
	info, err := os.Stat(d.Path("used", key))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
