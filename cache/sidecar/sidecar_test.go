package sidecar_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"classfs/cache"
	"classfs/cache/codec"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/sidecar"
	"classfs/jar/jartest"
)

// provided returns a cache with the plain copy of one jar.
func provided(t *testing.T) (*cache.Cache, sidecar.Dir, []sidecar.Copy) {
	t.Helper()
	c := ct.New(t)
	v := ct.Add(t, c, ct.Jar(t, "app.jar", jartest.File("x", ct.Noise(1, 100<<10)))).Version
	dir, dc := sidecar.Of(c.Path()), v.Members[0]
	copies := []sidecar.Copy{sidecar.CopyOf(ct.Now(c), dc.Path(), dc.Content)}
	copies[0].Mtime = dc.Created
	ct.OK(t, sidecar.EnsureCopies(c, dir.DigestCache("key"), copies))
	return c, dir, copies
}

func mode(path string) fs.FileMode { return ct.Must(os.Stat(path)).Mode().Perm() }

func TestHarmedCopiesAreNoticedAndMended(t *testing.T) {
	c, dir, copies := provided(t)
	path, digests := dir.Path(copies[0].Path), dir.DigestCache("key")
	want, mtime := ct.Must(os.ReadFile(path)), ct.Must(os.Stat(path)).ModTime()
	for name, harm := range map[string]func() error{
		"removed":   func() error { return os.Remove(path) },
		"cut short": func() error { return os.Truncate(path, 10) },
		"touched":   func() error { return os.Chtimes(path, time.Time{}, time.Unix(1, 0)) },
		"changed under its old mtime": func() error {
			ct.Flip(t, path, 1000)
			return os.Chtimes(path, time.Time{}, mtime)
		},
	} {
		ct.Equal(t, "lacking before it is "+name, len(dir.Missing(digests, copies)), 0)
		time.Sleep(time.Until(cache.Inspect(path).Stamp.SettlesAt()))
		ct.OK(t, errors.Join(os.Chmod(path, 0o600), harm()))
		ct.Equal(t, "lacking once it is "+name, len(dir.Missing(digests, copies)), 1)
		ct.OK(t, sidecar.EnsureCopies(c, digests, copies))
		ct.Equal(t, "mended", bytes.Equal(ct.Must(os.ReadFile(path)), want), true)
	}
}

func TestVerifyNamesAndRemovesABadCopy(t *testing.T) {
	c, dir, copies := provided(t)
	ct.OK(t, errors.Join(dir.Verify(ct.Now(c), false)...))
	ct.OK(t, os.Chmod(dir.Path(copies[0].Path), 0o600))
	ct.Flip(t, dir.Path(copies[0].Path), 1000)
	ct.Is(t, errors.Join(dir.Verify(ct.Now(c), true)...), cache.ErrDamaged)
	ct.OK(t, errors.Join(dir.Verify(ct.Now(c), false)...))
}

func TestNoCopyIsMadeOfWrongBytesOrPastTheHardLimit(t *testing.T) {
	c, dir, copies := provided(t)
	second := copies[0]
	second.Path, second.Digest = "jars/second/app.jar", cache.Digest{1}
	ct.Is(t, sidecar.EnsureCopies(c, dir.DigestCache("key"), []sidecar.Copy{second}), sidecar.ErrChanged)
	ct.OK(t, c.SetLimits(t.Context(), cache.Limits{Soft: 1, Hard: 300 << 10}))
	second.Digest = copies[0].Digest
	ct.Is(t, sidecar.EnsureCopies(c, dir.DigestCache("key"), []sidecar.Copy{second}), cache.ErrFull)
	ct.Equal(t, "files left", len(ct.Must(os.ReadDir(dir.Path("jars/second")))), 0)
}

func TestAMemoReadsAFileOnlyWhenItsStampHasMoved(t *testing.T) {
	dir, path := sidecar.Of(ct.New(t).Path()), jartest.Save(t, t.TempDir()+"/file", []byte("one"))
	source := cache.Inspect(path)
	time.Sleep(time.Until(source.Stamp.SettlesAt()))
	digests := dir.DigestCache("key")
	digest := ct.Must(digests.Digest(path, source.Stamp))
	ct.Equal(t, "digest", digest, sha256.Sum256([]byte("one")))
	ct.OK(t, digests.Save())

	jartest.Save(t, path, []byte("two"))
	ct.OK(t, os.Chtimes(path, time.Time{}, time.Unix(0, source.Stamp.Mtime)))
	heir := dir.DigestCache("other")
	heir.Inherit(dir.DigestCache("key"))
	ct.Equal(t, "digest under the old stamp", ct.Must(heir.Digest(path, source.Stamp)), digest)
	ct.Equal(t, "changed", heir.Changed([]cache.Input{{Source: source, Digest: digest}}), path)

	ct.Flip(t, dir.Path("seen/key"), 20) // a damaged digests knows nothing
	_, err := dir.DigestCache("key").Digest(path, source.Stamp)
	ct.Is(t, err, sidecar.ErrChanged)
}

func FuzzMemo(f *testing.F) {
	f.Add([]byte("\x04boot\x01\x02/a\x01\x02\x03\x04"))
	dir := sidecar.Of(f.TempDir() + "/test.cfs")
	f.Fuzz(func(t *testing.T, b []byte) {
		ct.OK(t, dir.WriteFile("seen/key", codec.Seal(func(c *codec.Coder) { c.Fixed(b) })))
		_, err := dir.DigestCache("key").Digest(dir.Path("missing"), cache.Stamp{})
		ct.Is(t, err, fs.ErrNotExist)
	})
}

func TestNoCountIsLostAmongManyWriters(t *testing.T) {
	dir := sidecar.Of(ct.New(t).Path())
	var group errgroup.Group
	for range 50 {
		group.Go(func() error { return dir.Count("hit") })
	}
	ct.OK(t, group.Wait())
	ct.Equal(t, "hits", dir.Counts()["hit"], 50)
}

func TestACollectionWaitsForLaunches(t *testing.T) {
	dir := sidecar.Of(ct.New(t).Path())
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	first, second := ct.Must(dir.LockShared(impatient)), ct.Must(dir.LockShared(impatient))
	_, err := dir.LockExclusive(impatient)
	ct.Is(t, err, cache.ErrBusy)
	ct.OK(t, errors.Join(first.Close(), second.Close()))
	ct.OK(t, ct.Must(dir.LockExclusive(impatient)).Close())
}

func TestTheSidecarFollowsTheCachesAccessWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	c, dir, copies := provided(t)
	for i, step := range []struct {
		access sidecar.Access
		want   string // of the cache, the sidecar, a copy and a new note
	}{
		{sidecar.Access{Group: os.Getegid()}, "660 770 440 660"},
		{sidecar.Access{Group: -1, Public: true}, "644 755 444 644"},
		{sidecar.Access{Group: -1}, "600 700 400 600"},
	} {
		ct.OK(t, sidecar.Share(c.Path(), step.access))
		note := "seen/" + strconv.Itoa(i)
		ct.OK(t, sidecar.Of(c.Path()).WriteFile(note, nil))
		ct.Equal(t, "modes", fmt.Sprintf("%o %o %o %o", mode(c.Path()), mode(dir.Path()), mode(dir.Path(copies[0].Path)), mode(dir.Path(note))), step.want)
		ct.OK(t, sidecar.CheckTrust(c.Path()))
	}
}

func TestWhatOthersCouldHaveWrittenIsNotTrusted(t *testing.T) {
	for want, spoil := range map[string]func(path string) error{
		"test.cfs":        func(path string) error { return os.Chmod(path, 0o602) },
		"test.cfs.d":      func(path string) error { return errors.Join(os.Mkdir(path+".d", 0o700), os.Chmod(path+".d", 0o707)) },
		"anyone can":      func(path string) error { return os.Chmod(filepath.Dir(path), 0o777) },
		"a symbolic link": func(path string) error { return os.Symlink(t.TempDir(), path+".d") },
	} {
		path := ct.New(t).Path()
		ct.OK(t, spoil(path))
		if err := sidecar.CheckTrust(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
