package maintenance

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/sidecar"
)

// A Summary describes a cache from outside. Its JSON form is a fixed interface.
type Summary struct {
	Name     string    `json:"name"`
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"` // with the sidecar
	LastUsed time.Time `json:"last_used"`
	Format   int       `json:"format"` // 0 if it is no cache
	Mounted  bool      `json:"mounted"`
	Mounts   []string  `json:"mounts"`
	Usable   bool      `json:"usable"`
	Problem  string    `json:"problem,omitempty"`
}

// CachesIn returns the paths of the caches that are known by name in folders.
func CachesIn(folders ...string) []string {
	var paths []string
	for _, dir := range folders {
		names, _ := fs.Glob(os.DirFS(dir), "*"+cache.Extension) // a missing folder holds none
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Summarize describes the caches at paths, leaving out repeats and what is missing.
func Summarize(paths []string) []Summary {
	all := []Summary{}
	for _, path := range paths {
		path, err := filepath.EvalSymlinks(cache.Absolute(path))
		if err != nil || slices.ContainsFunc(all, func(s Summary) bool { return s.Path == path }) {
			continue
		}
		if info, err := os.Stat(path); err == nil {
			all = append(all, summarize(path, info))
		}
	}
	return all
}

func summarize(path string, info fs.FileInfo) Summary {
	s := Summary{
		Name: strings.TrimSuffix(filepath.Base(path), cache.Extension), Path: path, Mounts: []string{},
		Bytes: info.Size() + cache.FolderSize(cache.SidecarPath(path)), LastUsed: info.ModTime(),
	}
	notes := os.DirFS(cache.SidecarPath(path))
	for _, pattern := range []string{"used/*", "tally/*"} {
		names, _ := fs.Glob(notes, pattern)
		for _, name := range names {
			if info, err := fs.Stat(notes, name); err == nil && info.ModTime().After(s.LastUsed) {
				s.LastUsed = info.ModTime()
			}
		}
	}
	s.LastUsed = s.LastUsed.UTC().Truncate(time.Second)
	for _, m := range mounts.Of(path) {
		s.Mounted, s.Mounts = true, append(s.Mounts, m.Dir)
	}
	s.Format, _ = cache.FormatOf(path) // Open says why not
	c, err := cache.Open(path)
	if err == nil {
		err = errors.Join(c.Close(), sidecar.CheckTrust(path))
	}
	if s.Usable = err == nil; err != nil {
		s.Problem = strings.TrimPrefix(err.Error(), path+": ")
	}
	return s
}
