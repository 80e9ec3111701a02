package sidecar

import (
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/cache/procs"
)

// A DigestCache remembers the digests of the files that one command line uses, so that
// a file is read again only when its stamp has moved. It is safe for concurrent use.
type DigestCache struct {
	dir  Dir
	name string

	mu    sync.Mutex
	boot  string
	files map[string]fingerprint
	dirty bool
}

type fingerprint struct {
	stamp  cache.Stamp // It is zero if the content could change without moving it.
	digest cache.Digest
}

// DigestCache returns the digest cache with this key, which is empty if it is missing or damaged.
func (d Dir) DigestCache(key string) *DigestCache {
	dc := &DigestCache{dir: d, name: digests + "/" + key, files: map[string]fingerprint{}}
	b, _ := os.ReadFile(d.Path(dc.name))
	if codec.Unseal(b, dc.code) != nil {
		clear(dc.files)
	}
	// A power cut can keep a file's stamp and lose its bytes.
	if dc.boot != procs.BootID() {
		dc.boot = procs.BootID()
		for path, f := range dc.files {
			f.stamp = cache.Stamp{}
			dc.files[path] = f
		}
	}
	return dc
}

func (dc *DigestCache) code(c *codec.Coder) {
	c.String(&dc.boot)
	paths := slices.Collect(maps.Keys(dc.files))
	codec.List(c, &paths, func(path *string, c *codec.Coder) {
		c.String(path)
		f := dc.files[*path]
		f.stamp.Code(c)
		c.Fixed(f.digest[:])
		dc.files[*path] = f
	})
}

// Save writes the file if it has learnt anything.
func (dc *DigestCache) Save() error {
	dc.mu.Lock()
	defer dc.mu.Unlock()
	if !dc.dirty {
		return nil
	}
	maps.DeleteFunc(dc.files, func(path string, _ fingerprint) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	dc.dirty = false
	return dc.dir.WriteFile(dc.name, codec.Seal(dc.code))
}

// Inherit takes over what other knows of the files that dc does not know.
func (dc *DigestCache) Inherit(other *DigestCache) {
	other.mu.Lock()
	files := maps.Clone(other.files)
	other.mu.Unlock()
	dc.mu.Lock()
	defer dc.mu.Unlock()
	maps.Copy(files, dc.files)
	dc.files = files
}

// InheritPulled takes over the digests of the plain copies that a pull has made
// in d for an archive, unless dc knows them.
func (dc *DigestCache) InheritPulled(d Dir, a *cache.Archive) {
	if dc.lookUp(d.Path(a.Path())).digest != a.Image.Digest {
		dc.Inherit(d.DigestCache(a.Name))
	}
}

// Changed returns the path of an input that is not as an archive needs it, or "".
func (dc *DigestCache) Changed(inputs []cache.Input) string { return dc.ChangedGiven(inputs, nil) }

// ChangedGiven is [DigestCache.Changed] for a caller that has just read the stamps of some paths.
func (dc *DigestCache) ChangedGiven(inputs []cache.Input, stamps map[string]cache.Stamp) string {
	for _, in := range inputs {
		now, known := stamps[in.Path]
		if !known {
			if info, err := os.Stat(in.Path); err == nil {
				now = cache.StampOf(info)
			}
		}
		if now == (cache.Stamp{}) && in.Stamp == now {
			continue
		}
		if !in.Matches(now) {
			return in.Path
		}
		if digest, err := dc.Digest(in.Path, now); err != nil || digest != in.Digest {
			return in.Path
		}
	}
	return ""
}

func (dc *DigestCache) lookUp(path string) fingerprint {
	dc.mu.Lock()
	defer dc.mu.Unlock()
	return dc.files[path]
}

func (dc *DigestCache) remember(path string, f fingerprint) {
	dc.mu.Lock()
	defer dc.mu.Unlock()
	dc.files[path], dc.dirty = f, dc.dirty || dc.files[path] != f
}

// ErrChanged reports a file that was written to while it was read.
var ErrChanged = errors.New("it changed while it was read")

// Digest returns the digest of the regular file at path, whose stamp is now.
func (dc *DigestCache) Digest(path string, now cache.Stamp) (cache.Digest, error) {
	if f := dc.lookUp(path); f.stamp == now && now != (cache.Stamp{}) {
		return f.digest, nil
	}
	reliable := time.Now().After(now.SettlesAt()) && !now.WithoutCtime()
	file, err := os.Open(path)
	if err != nil {
		return cache.Digest{}, err
	}
	defer file.Close()
	f, err := fingerprintOf(io.Discard, func(w io.Writer) error {
		_, err := io.CopyBuffer(w, io.NewSectionReader(file, 0, now.Size), make([]byte, min(now.Size+1, 256<<10)))
		return err
	})
	if err != nil {
		return cache.Digest{}, err
	}
	if info, err := file.Stat(); err != nil || cache.StampOf(info) != now {
		return cache.Digest{}, cache.WithPath(path, ErrChanged)
	}
	if reliable {
		f.stamp = now
	}
	dc.remember(path, f)
	return f.digest, nil
}

// fingerprintOf hashes what it has write pass on to w.
func fingerprintOf(w io.Writer, write func(io.Writer) error) (fingerprint, error) {
	digest := sha256.New()
	err := write(io.MultiWriter(w, digest))
	return fingerprint{digest: cache.Digest(digest.Sum(nil))}, err
}
