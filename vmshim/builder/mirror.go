package builder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"classfs/cache"
	"classfs/vmshim/archive"
)

// mirrorClassPath has the JVM read copies of the jars, where it can: if the
// class path is relative to a folder on another volume than the cache. Whoever ran
// the application may want to unmount that.
func (x *build) mirrorClassPath(d dump) error {
	x.mirror = ""
	if len(d.classPath) == 0 || slices.ContainsFunc(d.classPath, filepath.IsAbs) || len(x.spec.Modules)+len(x.classPath.unarchivable) > 0 ||
		!x.sidecar.IsOnOtherVolume(x.job.Dir) ||
		slices.ContainsFunc(x.spec.Jars, func(j archive.File) bool { return j.Path != j.Real }) ||
		slices.ContainsFunc(x.inputs, func(in cache.Input) bool { return cache.Resolve(in.Path) != in.Path }) {
		return nil // The JVM then reads the jars where they are.
	}
	root := filepath.Join(x.scratch, "mirror")
	for _, in := range x.inputs {
		if in.Stamp != (cache.Stamp{}) {
			if err := x.copyInput(in, filepath.Join(root, in.Path)); err != nil {
				return err
			}
		}
	}
	x.mirror = filepath.Join(root, x.job.Dir)
	return x.sidecar.Mkdir(x.mirror)
}

func (x *build) copyInput(in cache.Input, to string) error {
	if err := errors.Join(x.cache.CheckDisk(in.Stamp.Size), x.sidecar.Mkdir(filepath.Dir(to))); err != nil {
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
