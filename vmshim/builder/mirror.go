package builder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
)

// leaveWorkingFolder has the JVM read copies of the jars, where it can: if the
// class path is relative to a folder on another volume than the cache. Whoever ran
// the application may want to unmount that.
func (x *build) leaveWorkingFolder(d dump) error {
	var here, there unix.Stat_t
	isLinked := func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err == nil && resolved != path
	}
	if x.mirror = ""; len(d.classPath) == 0 || slices.ContainsFunc(d.classPath, filepath.IsAbs) || len(x.Modules) > 0 ||
		unix.Stat(x.dir, &here) != nil || unix.Stat(x.Dir, &there) != nil || here.Dev == there.Dev ||
		isLinked(x.Dir) || slices.ContainsFunc(x.inputs, func(in cache.Input) bool { return isLinked(in.Path) }) {
		return nil //nolint:nilerr // The JVM then reads the jars where they are.
	}
	root := filepath.Join(x.dir, "mirror")
	for _, in := range x.inputs {
		if in.Stamp != (cache.Stamp{}) {
			if err := x.copyInput(in, filepath.Join(root, in.Path)); err != nil {
				return err
			}
		}
	}
	x.mirror = filepath.Join(root, x.Dir)
	return x.queue.Sidecar.Mkdir(x.mirror)
}

func (x *build) copyInput(in cache.Input, to string) error {
	if err := errors.Join(x.cache.CheckDisk(in.Stamp.Size), x.queue.Sidecar.Mkdir(filepath.Dir(to))); err != nil {
		return err
	}
	from, err := os.Open(in.Path)
	if err != nil {
		return errOutdated
	}
	defer from.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	digest, err := cache.DigestOf(io.TeeReader(from, out))
	if err = errors.Join(err, out.Close(), os.Chtimes(to, time.Time{}, time.Unix(0, in.Stamp.Mtime))); err == nil && digest != in.Digest {
		return errOutdated
	}
	return err
}
