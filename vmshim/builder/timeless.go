package builder

import (
	"errors"
	"os"
	"slices"
	"time"

	"classfs/cache"
	"classfs/vmshim/jdk"
)

// forgetTimes makes an archive fit its jars whatever their mtimes become, if the
// job asks for that and the JDK allows it. The launcher goes by their content.
// It returns the file for the archive's ChecksMtime, if it needs one.
func (x *build) forgetTimes(a *cache.Archive, image *image) (dated string, err error) {
	if !x.IgnoresMtime {
		return "", nil
	}
	sources := inspect(x.bootJars())
	if len(image.classPath) > 0 {
		sources = append(sources, inspect(x.jars)...)
	}
	var marks []jdk.JarMark
	for _, source := range append(sources, x.Modules...) {
		marks = append(marks, jdk.JarMark{Seconds: source.Stamp.Mtime / int64(time.Second), Size: source.Stamp.Size})
	}
	content, err := os.ReadFile(image.path)
	if err != nil || !x.jdk.ForgetTimes(content, marks) {
		return "", err
	}
	a.IgnoresMtime, a.Inputs = true, slices.Clone(a.Inputs)
	for i := range a.Inputs {
		if stamp := &a.Inputs[i].Stamp; *stamp != (cache.Stamp{}) {
			stamp.Mtime = cache.AnyTime
		}
	}
	dated = image.path + ".dated"
	err = errors.Join(os.Rename(image.path, dated), os.WriteFile(image.path, content, 0o600))
	if len(a.Inputs) == 0 { // its jars are the cache's own, which never change
		return "", errors.Join(err, os.Remove(dated))
	}
	return dated, err
}
