package builder

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/vmshim/archive"
)

// A pathWatch tells whether some paths have led to the same bytes all the while.
// A dump opens jars by their paths, and a deploy that is rolled back meanwhile
// leaves their content as it was hashed, but not what the JVM read.
type pathWatch struct {
	stamps map[string]cache.Stamp // of the files, and of the links on the way to them
	// moves is an inotify descriptor that reports renamed folders. Their stamps would also change with each file in them.
	moves int
	seen  map[string]bool
}

func watchPaths(inputs []cache.Input) *pathWatch {
	w := &pathWatch{stamps: map[string]cache.Stamp{}, seen: map[string]bool{}}
	w.moves, _ = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK) // a user has only so many
	for _, in := range inputs {
		w.add(cache.Absolute(in.Path))
	}
	return w
}

// add watches each element of a path, and those that its links lead through.
func (w *pathWatch) add(path string) {
	for ; path != "/" && !w.seen[path]; path = filepath.Dir(path) {
		w.seen[path] = true
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_, _ = unix.InotifyAddWatch(w.moves, path, unix.IN_MOVE_SELF|unix.IN_DELETE_SELF) // A folder that cannot be read is not watched.
			continue
		}
		w.stamps[path] = linkStamp(path)
		if target, err := os.Readlink(path); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Dir(path) + "/" + target
			}
			w.add(cache.Absolute(target))
		}
	}
}

func linkStamp(path string) cache.Stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return cache.Stamp{}
	}
	return cache.StampOf(info)
}

// moved reports whether any path may have led elsewhere since the watch began.
func (w *pathWatch) moved() bool {
	events, _ := unix.Read(w.moves, make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1))
	for path, stamp := range w.stamps {
		if linkStamp(path) != stamp {
			return true
		}
	}
	return events > 0
}

func (w *pathWatch) close() { _ = unix.Close(w.moves) } // nothing was written

// whileUnchanged returns an image that was made from the very bytes that inputs have the digests of.
func (x *build) whileUnchanged(inputs []cache.Input, makeImage func() (*image, error)) (*image, error) {
	watch := watchPaths(inputs)
	defer watch.close()
	// The JVM reaches these by the paths that the user gave, whose links could be pointed elsewhere.
	linked := x.spec.Modules
	if x.mirror == "" && (x.spec.Form == archive.AsSpelled || x.spec.Form == archive.Profiled) {
		linked = slices.Concat(linked, x.spec.Jars)
	}
	for _, f := range linked {
		if watch.add(f.Path); cache.Resolve(f.Path) != f.Real {
			return nil, errOutdated
		}
	}
	if x.digests.Changed(inputs) != "" {
		return nil, errOutdated
	}
	image, err := makeImage()
	if watch.moved() {
		return nil, errOutdated
	}
	return image, err
}

// dumpUnchanged dumps from the very bytes that inputs have the digests of.
func (x *build) dumpUnchanged(ctx context.Context, d dump, inputs []cache.Input) (*image, error) {
	if err := x.mirrorClassPath(d); err != nil {
		return nil, err
	}
	if x.mirror != "" { // Its copies were compared as they were made.
		inputs = inputs[len(x.inputs):]
	}
	return x.whileUnchanged(inputs, func() (*image, error) { return x.dumpWithoutBadClasses(ctx, d) })
}
