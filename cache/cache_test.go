package cache_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/jar/jartest"
)

func TestForeignAndNewerFilesAreNeverWrittenTo(t *testing.T) {
	newer := []byte(readFile(ct.New(t).Path()))
	newer[8]++
	binary.LittleEndian.PutUint64(newer[52:], xxhash.Sum64(newer[:52]))
	for content, want := range map[string]error{"x": cache.ErrForeign, ct.Noise(1, 20_000): cache.ErrForeign, string(newer): cache.ErrNewer} {
		c := ct.Must(cache.Create(t.TempDir() + "/test.cfs"))
		jartest.Save(t, c.Path(), []byte(content))
		checkUnchanged(t, c.Path(), func() {
			_, err := cache.Create(c.Path())
			ct.Is(t, err, want)
			_, err = cache.SetAside(c.Path())
			ct.Is(t, err, want)
			ct.Is(t, tryAdd(t, c, ct.Jar(t, "app.jar")), want)
			ct.Is(t, c.Compact(t.Context(), cache.Compaction{Choose: keepAll}), want)
		})
	}
}

func TestANewCacheIsPrivateWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	path := t.TempDir() + "/new/test.cfs"
	ct.OK(t, ct.Must(cache.Create(path)).Close())
	ct.Equal(t, "the file's mode", ct.Must(os.Stat(path)).Mode().Perm(), 0o600)
	ct.Equal(t, "the folder's mode", ct.Must(os.Stat(filepath.Dir(path))).Mode().Perm(), 0o700)
}

func TestLocate(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "/xdg")
	for _, c := range []struct{ spec, variable, systemd, want string }{
		{"", "", "", "/xdg/classfs/default.cfs"},
		{"", "team", "", "/xdg/classfs/team.cfs"},
		{"mine", "team", "/unit:/other", "/unit/classfs/mine.cfs"},
		{"my.cfs", "team", "", "my.cfs"},
	} {
		t.Setenv("CLASSFS_CACHE", c.variable)
		t.Setenv("CACHE_DIRECTORY", c.systemd)
		ct.Equal(t, fmt.Sprint(c), ct.Must(cache.Locate(c.spec)), c.want)
	}
}

func TestAHeldLockStopsWritersButNotReaders(t *testing.T) {
	c := ct.New(t)
	holder := ct.Must(os.Open(c.Path()))
	defer holder.Close()
	ct.OK(t, cache.Flock(t.Context(), holder))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ct.Is(t, c.SetLimits(ctx, cache.DefaultLimits), cache.ErrBusy)
	ct.Verify(t, c)
}

func TestManyWritersReadersAndCompactionsAtOnce(t *testing.T) {
	const writers, rounds = 6, 4
	c, lib := ct.New(t), jartest.Nested(t, "lib.jar", library("lib", 30)...)
	var writing, reading errgroup.Group
	for w := range writers {
		own := ct.Must(cache.Open(c.Path())) // Each goroutine opens the cache, as another process would.
		var paths []string
		for round := range rounds {
			name := fmt.Sprintf("app%d-%d", w, round)
			paths = append(paths, ct.Jar(t, name+".jar", lib, ct.Class("Main", name)))
		}
		writing.Go(func() error {
			defer own.Close()
			var errs []error
			for _, path := range paths {
				errs = append(errs, tryAdd(t, own, path), own.Compact(t.Context(), cache.Compaction{Choose: keepAll}))
			}
			return errors.Join(errs...)
		})
	}
	var done atomic.Bool
	for range 2 {
		reading.Go(func() (err error) {
			for err == nil && !done.Load() {
				err = errors.Join(ct.Now(c).Verify(nil)...)
			}
			return err
		})
	}
	err := writing.Wait()
	done.Store(true)
	ct.OK(t, errors.Join(err, reading.Wait()))
	ct.Equal(t, "classpaths", len(ct.Names(ct.Now(c).Classpaths())), writers*rounds)
}

func TestCompactionKeepsIDsModeAndOldReadViews(t *testing.T) {
	c, path := ct.New(t), ct.Jar(t, "app.jar", library("old", 50)...)
	old, oldBytes := ct.Add(t, c, path).Version, readFile(path)
	current := ct.Add(t, c, ct.Rewrite(t, path, ct.Class("New", ""))).Version
	ct.OK(t, os.Chmod(c.Path(), 0o660))
	before := ct.Now(c)
	compact(t, c)

	after := ct.Now(c)
	ct.Equal(t, "lineage", after.Lineage(), before.Lineage())
	ct.Equal(t, "mode", ct.Must(os.Stat(c.Path())).Mode().Perm(), 0o660)
	ct.Equal(t, "the space came back", after.Size() < 10<<10, true)
	ct.Equal(t, "the current version", ct.Must(after.Versions().ByID(current.ID)).Name, current.Name)
	_, err := after.Versions().ByID(old.ID)
	ct.Is(t, err, cache.ErrNotFound)
	ct.Equal(t, "the old ReadView still reads", string(ct.Must(before.ReadAll(old.Members[0].Blob))) == oldBytes, true)
	ct.Equal(t, "ids are not used again", ct.AddVM(t, c, "vm").ID > current.ID, true)
}

func TestAVMNeverChangesUnderItsName(t *testing.T) {
	c := ct.New(t)
	vm := ct.AddVM(t, c, "jdk")
	checkUnchanged(t, c.Path(), func() {
		ct.Equal(t, "the same VM again", ct.AddVM(t, c, "jdk").ID, vm.ID)
		if _, err := c.AddVM(t.Context(), "jdk", "another identity", t.TempDir()); err == nil {
			t.Error("another VM took the name")
		}
	})
}

func TestACacheCopiedOverAnOpenOneIsReadAfresh(t *testing.T) {
	live, other := ct.New(t), ct.New(t)
	for text, c := range map[string]*cache.Cache{"old": live, "new": other} {
		tree := ct.Add(t, c, ct.Jar(t, "app.jar", jartest.File(text, text))).Version.Members[0].Tree
		ct.Must(contents(ct.Now(c), tree))
	}
	jartest.Save(t, live.Path(), []byte(readFile(other.Path())))
	tree := ct.Must(live.Current(t.Context(), "app")).Members[0].Tree
	ct.Equal(t, "the file", ct.Must(contents(ct.Now(live), tree))["new"], "new")
}
