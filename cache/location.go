package cache

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Locate returns the path of the cache that the user calls spec: a path if it
// holds a slash or a dot, else a name in the user's cache folder. An empty spec
// stands for $CLASSFS_CACHE, or else the name "default".
func Locate(spec string) (string, error) {
	spec = cmp.Or(spec, os.Getenv("CLASSFS_CACHE"), "default")
	if strings.ContainsAny(spec, "/.") {
		return spec, nil
	}
	// systemd lists one folder for each CacheDirectory= of the unit.
	dir, _, _ := strings.Cut(os.Getenv("CACHE_DIRECTORY"), ":")
	if dir == "" {
		var err error
		if dir, err = os.UserCacheDir(); err != nil {
			return "", errors.New("no folder for the cache: set HOME, XDG_CACHE_HOME or CLASSFS_CACHE")
		}
	}
	return filepath.Join(dir, "classfs", spec+".cfs"), nil
}

// Absolute returns an absolute path to what path names. It keeps links, so that
// re-pointing one shows as a change, except those that a ".." steps out of,
// which filepath.Abs would get wrong.
func Absolute(path string) string {
	if !filepath.IsAbs(path) {
		if wd, err := os.Getwd(); err == nil {
			path = wd + "/" + path
		}
	}
	if i := strings.LastIndex(path+"/", "/../"); i >= 0 {
		end := i + len("/..")
		if resolved, err := filepath.EvalSymlinks(path[:end]); err == nil {
			path = resolved + path[end:]
		}
	}
	return filepath.Clean(path)
}
