package cache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Extension ends the file name of a cache that is known by a name.
const Extension = ".cfs"

// An Env looks variables up, as os.Getenv does. They say where caches lie.
type Env func(name string) string

// Locate is [Env.Locate] for this process.
func Locate(spec string) (string, error) { return Env(os.Getenv).Locate(spec) }

// Locate returns the path of the cache that the user calls spec: a path if it
// holds a slash or a dot, else a name in the user's cache folder. An empty spec
// stands for $CLASSFS_CACHE, or else the name "default".
func (env Env) Locate(spec string) (string, error) {
	spec = cmp.Or(spec, env("CLASSFS_CACHE"), "default")
	if strings.ContainsAny(spec, "/.") {
		return spec, nil
	}
	dir, err := env.UserFolder()
	return filepath.Join(dir, spec+Extension), err
}

// UserFolder returns the folder of the caches that are known by a name.
func (env Env) UserFolder() (string, error) {
	if dir := env.firstFolder("CACHE_DIRECTORY"); dir != "" {
		return filepath.Join(dir, "classfs"), nil
	}
	dir := env("XDG_CACHE_HOME")
	if home := env("HOME"); dir == "" && home != "" {
		dir = home + "/.cache"
	}
	if !filepath.IsAbs(dir) {
		return "", errors.New("no folder for the cache: set HOME, XDG_CACHE_HOME or CLASSFS_CACHE")
	}
	// Under sudo with a kept HOME, root must leave nothing there that locks the user out.
	if os.Geteuid() == 0 && ownerOf(dir) != 0 {
		root, err := user.LookupId("0")
		if err != nil {
			return "", fmt.Errorf("no folder for the cache: %s is another user's, and %w", dir, err)
		}
		dir = filepath.Join(root.HomeDir, ".cache")
	}
	return filepath.Join(dir, "classfs"), nil
}

// ownerOf returns who owns path or, if that is missing, the nearest folder above it.
func ownerOf(path string) uint32 {
	var st syscall.Stat_t
	for syscall.Stat(path, &st) != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return st.Uid
}

// RuntimeFolder returns the folder, in memory, of the caches that a reboot removes.
func (env Env) RuntimeFolder() string {
	if dir := cmp.Or(env.firstFolder("RUNTIME_DIRECTORY"), env("XDG_RUNTIME_DIR")); dir != "" {
		return filepath.Join(dir, "classfs")
	}
	return "/dev/shm/classfs-" + strconv.Itoa(os.Geteuid())
}

// firstFolder reads a variable in which systemd lists a unit's folders.
func (env Env) firstFolder(variable string) string {
	dir, _, _ := strings.Cut(os.Getenv(variable), ":")
	return dir
}

// BasePath returns the read-only cache below the user's: $CLASSFS_BASE, or else
// the system's if root has made it. It is "" if there is none.
func (env Env) BasePath() string {
	const system = "/var/cache/classfs/base" + Extension
	switch path := env("CLASSFS_BASE"); path {
	case "off":
		return ""
	case "":
		if _, err := os.Stat(system); err != nil {
			return ""
		}
		return system
	default:
		return path
	}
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

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}
