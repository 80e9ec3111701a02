package builder

import (
	"errors"
	"os"
	"slices"
	"time"

	"classfs/cache"
	"classfs/jar"
	"classfs/vmshim/jdk"
)

// ignoreMtimes makes an archive fit its jars whatever their mtimes become, if the JDK
// allows it. The launcher goes by their content. It returns the file for the
// archive's UnpatchedImage, if it needs one.
func (x *build) ignoreMtimes(a *cache.Archive, image *image) (original string, err error) {
	paths := slices.Concat(x.bootJars, x.modules())
	if len(image.classPath) > 0 {
		paths = append(paths, x.classPath.jars...)
		for _, e := range x.classPath.unarchivable {
			if e.Kind == jar.Jar {
				paths = append(paths, e.Path)
			}
		}
	}
	var stamps []jdk.JarStamp
	for _, path := range paths {
		stamp := cache.Inspect(path).Stamp
		stamps = append(stamps, jdk.JarStamp{Seconds: stamp.Mtime / int64(time.Second), Size: stamp.Size})
	}
	var content []byte
	if len(stamps) > 0 {
		if content, err = os.ReadFile(image.path); err != nil || !x.jdk.IgnoreMtimes(content, stamps) {
			return "", err
		}
	}
	a.IgnoresMtime, a.Inputs = true, slices.Clone(a.Inputs)
	for i := range a.Inputs {
		if stamp := &a.Inputs[i].Stamp; *stamp != (cache.Stamp{}) {
			stamp.Mtime = cache.AnyTime
		}
	}
	switch { // An archive that names no jar has not been edited.
	case content == nil && len(a.Inputs) == 0:
		return "", nil
	case content == nil:
		return image.path, nil
	}
	original = image.path + ".original"
	err = errors.Join(os.Rename(image.path, original), os.WriteFile(image.path, content, 0o600))
	if len(a.Inputs) == 0 { // Its jars are the cache's own, which never change.
		return "", errors.Join(err, os.Remove(original))
	}
	return original, err
}
