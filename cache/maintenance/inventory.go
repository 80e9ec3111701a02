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

// CachesIn returns the paths of the caches that are known by name in folders or,
// given none, of this user's own.
func CachesIn(folders ...string) []string {
	if len(folders) > 0 {
		return namedCaches(folders...)
	}
	env := cache.Env(os.Getenv)
	paths := namedCaches(env.RuntimeFolder())
	if dir, err := env.UserFolder(); err == nil {
		paths = append(namedCaches(dir), paths...)
	}
	if path, err := env.Locate(""); err == nil {
		paths = append(paths, path)
	}
	return paths
}

// UnusedFor returns the caches of [CachesIn] that nothing has used for so long. A negative age asks for all of them.
func UnusedFor(folders []string, age time.Duration) []Summary {
	return slices.DeleteFunc(Summarize(CachesIn(folders...)), func(s Summary) bool {
		return s.Format == 0 || age >= 0 && (time.Since(s.LastUsed) < age || CheckUnused(s.Path) != nil)
	})
}

func namedCaches(folders ...string) []string {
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
	if last := sidecar.Of(path).LastActivity(); last.After(s.LastUsed) {
		s.LastUsed = last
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
