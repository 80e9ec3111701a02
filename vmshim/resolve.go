package vmshim

import (
	"os"
	"path/filepath"
	"strings"
)

// resolve follows the links in as much of path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// A resolver is [resolve] for many absolute paths, such as a class path's. It
// asks the kernel about each file and folder once.
type resolver struct{ known map[string]string }

func (r *resolver) resolve(path string) string {
	resolved, ok := r.known[path]
	if ok {
		return resolved
	}
	slash := strings.LastIndexByte(path, '/')
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() != os.ModeSymlink && slash > 0 {
		resolved = filepath.Join(r.resolve(path[:slash]), path[slash:])
	} else {
		resolved = resolve(path)
	}
	if r.known == nil {
		r.known = map[string]string{}
	}
	r.known[path] = resolved
	return resolved
}
