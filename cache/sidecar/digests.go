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
	m := &DigestCache{dir: d, name: digests + "/" + key, files: map[string]fingerprint{}}
	b, _ := os.ReadFile(d.Path(m.name))
	if codec.Unseal(b, m.code) != nil {
		clear(m.files)
	}
	// A power cut can keep a file's stamp and lose its bytes.
	if m.boot != procs.BootID() {
		m.boot = procs.BootID()
		for path, f := range m.files {
			f.stamp = cache.Stamp{}
			m.files[path] = f
		}
	}
	return m
}

func (m *DigestCache) code(c *codec.Coder) {
	c.String(&m.boot)
	paths := slices.Collect(maps.Keys(m.files))
	codec.List(c, &paths, func(path *string, c *codec.Coder) {
		c.String(path)
		f := m.files[*path]
		f.stamp.Code(c)
		c.Fixed(f.digest[:])
		m.files[*path] = f
	})
}

// Save writes the file if it has learnt anything.
func (m *DigestCache) Save() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.dirty {
		return nil
	}
	maps.DeleteFunc(m.files, func(path string, _ fingerprint) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	m.dirty = false
	return m.dir.WriteFile(m.name, codec.Seal(m.code))
}

// Inherit takes over what other knows of the files that m does not know.
func (m *DigestCache) Inherit(other *DigestCache) {
	other.mu.Lock()
	files := maps.Clone(other.files)
	other.mu.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(files, m.files)
	m.files = files
}

// InheritPulled takes over the digests of the plain copies that a pull has made
// in d for an archive, unless m knows them.
func (m *DigestCache) InheritPulled(d Dir, a *cache.Archive) {
	if m.lookUp(d.Path(a.Path())).digest != a.Image.Digest {
		m.Inherit(d.DigestCache(a.Name))
	}
}

// Changed returns the path of an input that is not as an archive needs it, or "".
func (m *DigestCache) Changed(inputs []cache.Input) string { return m.ChangedGiven(inputs, nil) }

// ChangedGiven is [DigestCache.Changed] for a caller that has just read the stamps of some paths.
func (m *DigestCache) ChangedGiven(inputs []cache.Input, stamps map[string]cache.Stamp) string {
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
		if digest, err := m.Digest(in.Path, now); err != nil || digest != in.Digest {
			return in.Path
		}
	}
	return ""
}

func (m *DigestCache) lookUp(path string) fingerprint {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.files[path]
}

func (m *DigestCache) remember(path string, f fingerprint) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[path], m.dirty = f, m.dirty || m.files[path] != f
}

// ErrChanged reports a file that was written to while it was read.
var ErrChanged = errors.New("it changed while it was read")

// Digest returns the digest of the regular file at path, whose stamp is now.
func (m *DigestCache) Digest(path string, now cache.Stamp) (cache.Digest, error) {
	if f := m.lookUp(path); f.stamp == now && now != (cache.Stamp{}) {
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
	if f.stamp = (cache.Stamp{}); reliable {
		f.stamp = now
	}
	m.remember(path, f)
	return f.digest, nil
}

// fingerprintOf hashes what it has write pass on to w.
func fingerprintOf(w io.Writer, write func(io.Writer) error) (fingerprint, error) {
	digest := sha256.New()
	err := write(io.MultiWriter(w, digest))
	return fingerprint{digest: cache.Digest(digest.Sum(nil))}, err
}
