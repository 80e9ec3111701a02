package builder

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/vmshim/jdk"
)

// forgetTimes makes an archive fit its jars whatever their mtimes become, if the
// job asks for that and the JDK allows it. The launcher goes by their content.
func (x *build) forgetTimes(a *cache.Archive, image *image) error {
	if !x.Timeless || a.Slot != x.Slot { // the slot of the libraries has their times in it
		return nil
	}
	var sources []cache.Source
	if len(image.classPath) > 0 {
		for _, path := range x.jars {
			sources = append(sources, cache.Inspect(path))
		}
	}
	var marks []jdk.JarMark
	for _, source := range append(sources, x.Modules...) {
		marks = append(marks, jdk.JarMark{Seconds: source.Stamp.Mtime / int64(time.Second), Size: source.Stamp.Size})
	}
	err := edit(image, func(content []byte) { a.Timeless = x.jdk.ForgetTimes(content, marks) })
	if a.Timeless {
		a.Inputs = slices.Clone(a.Inputs)
		for i := range a.Inputs {
			if stamp := &a.Inputs[i].Stamp; *stamp != (cache.Stamp{}) {
				stamp.Mtime = cache.AnyTime
			}
		}
	}
	return err
}

func edit(image *image, change func([]byte)) error {
	if err := os.Chmod(image.path, 0o600); err != nil { // the JVM makes it read-only
		return err
	}
	f, err := os.OpenFile(image.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	content, err := unix.Mmap(int(f.Fd()), 0, int(image.size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err == nil {
		change(content)
		err = unix.Munmap(content)
	}
	return errors.Join(err, f.Close())
}
