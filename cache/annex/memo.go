package annex

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"classfs/cache"
	"classfs/cache/codec"
)

// A Memo remembers the digests of the files that one command line uses, so that
// a file is read again only when its stamp has moved. It is safe for concurrent use.
type Memo struct {
	dir  Dir
	name string

	mu    sync.Mutex
	boot  string
	files map[string]fingerprint
	dirty bool
}

type fingerprint struct {
	stamp  cache.Stamp // zero if it cannot vouch for the content
	digest cache.Digest
	// sum tells that a file is unchanged several times faster than digest can,
	// which counts where stamps never match, as in a container image.
	sum uint64
}

// Memo returns the memo with this key, which is empty if it is missing or damaged.
func (d Dir) Memo(key string) *Memo {
	m := &Memo{dir: d, name: "seen/" + key, files: map[string]fingerprint{}}
	b, _ := os.ReadFile(d.Path(m.name))
	if len(b) < 8 || binary.LittleEndian.Uint64(b) != xxhash.Sum64(b[8:]) || codec.Decode(b[8:], m.code) != nil {
		clear(m.files)
	}
	// A power cut can keep a file's stamp and lose its bytes.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if m.boot != string(boot) {
		m.boot = string(boot)
		for path, f := range m.files {
			f.stamp = cache.Stamp{}
			m.files[path] = f
		}
	}
	return m
}

func (m *Memo) code(c *codec.Coder) {
	c.String(&m.boot)
	paths := slices.Collect(maps.Keys(m.files))
	codec.List(c, &paths, func(path *string, c *codec.Coder) {
		c.String(path)
		f := m.files[*path]
		f.stamp.Code(c)
		c.Fixed(f.digest[:])
		codec.Int(c, &f.sum)
		m.files[*path] = f
	})
}

// Save writes the memo if it has learnt anything.
func (m *Memo) Save() error {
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
	b := codec.Encode(m.code)
	return m.dir.WriteFile(m.name, append(binary.LittleEndian.AppendUint64(nil, xxhash.Sum64(b)), b...))
}

// Known returns the digest of a file if its stamp is the remembered one.
func (m *Memo) Known(path string, now cache.Stamp) (cache.Digest, bool) {
	f := m.recall(path)
	return f.digest, f.stamp == now && now != cache.Stamp{}
}

func (m *Memo) recall(path string) fingerprint {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.files[path]
}

func (m *Memo) remember(path string, f fingerprint) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[path], m.dirty = f, true
}

// ErrChanged reports a file that was written to while it was read.
var ErrChanged = errors.New("it changed while it was read")

// Digest returns the digest of the regular file at path, whose stamp is now.
func (m *Memo) Digest(path string, now cache.Stamp) (cache.Digest, error) {
	if digest, ok := m.Known(path, now); ok {
		return digest, nil
	}
	settled := time.Now().After(now.SettlesAt())
	file, err := os.Open(path)
	if err != nil {
		return cache.Digest{}, err
	}
	defer file.Close()
	f, err := refresh(m.recall(path), file, now.Size)
	if err != nil {
		return cache.Digest{}, err
	}
	if info, err := file.Stat(); err != nil || cache.StampOf(info) != now {
		return cache.Digest{}, cache.InFile(path, ErrChanged)
	}
	if f.stamp = (cache.Stamp{}); settled {
		f.stamp = now
	}
	m.remember(path, f)
	return f.digest, nil
}

// refresh returns the fingerprint of a file that may still have the old one.
func refresh(old fingerprint, file io.ReaderAt, size int64) (fingerprint, error) {
	if old.digest != (cache.Digest{}) && (old.stamp.Size == size || old.stamp == cache.Stamp{}) {
		sum := xxhash.New()
		if _, err := io.Copy(sum, io.NewSectionReader(file, 0, size)); err != nil || sum.Sum64() == old.sum {
			return old, err
		}
	}
	return fingerprintOf(io.Discard, io.NewSectionReader(file, 0, size))
}

// fingerprintOf hashes what it copies from r to w.
func fingerprintOf(w io.Writer, r io.Reader) (fingerprint, error) {
	digest, sum := sha256.New(), xxhash.New()
	_, err := io.Copy(io.MultiWriter(w, digest, sum), r)
	return fingerprint{digest: cache.Digest(digest.Sum(nil)), sum: sum.Sum64()}, err
}
