package cache_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/internal/store"
	"classfs/jar"
	"classfs/jar/jartest"
)

func limited(t *testing.T, hard int64) *cache.Cache {
	t.Helper()
	c := ct.New(t)
	ct.OK(t, c.SetLimits(t.Context(), cache.Limits{Soft: hard, Hard: hard}))
	return c
}

func TestReservationsAndTheSidecarCountTowardsTheHardLimit(t *testing.T) {
	c, path := limited(t, 1<<20), ct.Jar(t, "app.jar", jartest.File("x", ct.Noise(1, 600<<10)))
	release := ct.Must(c.Reserve(600 << 10))
	checkUnchanged(t, c.Path(), func() { ct.Is(t, tryAdd(t, c, path), cache.ErrFull) })
	release()
	copied := jartest.Save(t, cache.SidecarPath(c.Path())+"/jars/x", make([]byte, 600<<10))
	ct.Is(t, tryAdd(t, c, path), cache.ErrFull)
	ct.OK(t, os.Remove(copied))
	ct.Add(t, c, path)
	ct.OK(t, c.SetLimits(t.Context(), cache.Limits{Soft: 1, Hard: 64 << 10})) // It succeeds even though the cache is full.
}

func TestConcurrentWritersNeverPassTheHardLimit(t *testing.T) {
	const hard, each = 2 << 20, 200 << 10
	c := limited(t, hard)
	var group errgroup.Group
	var refused atomic.Int32
	for i := range 24 {
		path := ct.Jar(t, "app.jar", jartest.File("x", ct.Noise(byte(i), each)))
		write := func() error { return tryAdd(t, c, path) }
		if i%2 == 0 {
			write = func() error {
				release, err := c.Reserve(each)
				if err == nil {
					defer release()
					jartest.Save(t, cache.SidecarPath(c.Path())+"/"+strconv.Itoa(i), make([]byte, each))
				}
				return err
			}
		}
		group.Go(func() error {
			err := write()
			if errors.Is(err, cache.ErrFull) {
				refused.Add(1)
				return nil
			}
			return err
		})
	}
	ct.OK(t, group.Wait())
	if c.Used() > hard || refused.Load() == 24 {
		t.Errorf("%d bytes are used, after %d refusals", c.Used(), refused.Load())
	}
}

// fullDisk fails writes past a size.
type fullDisk struct {
	store.Device
	size int64
}

func (d fullDisk) WriteAt(p []byte, offset int64) (int, error) {
	if room := d.size - offset; room < int64(len(p)) {
		n, _ := d.Device.WriteAt(p[:max(room, 0)], offset)
		return n, syscall.ENOSPC
	}
	return d.Device.WriteAt(p, offset)
}

func TestAFullDiskIsACleanFailure(t *testing.T) {
	c := ct.New(t)
	ct.Add(t, c, ct.Jar(t, "first.jar", library("first", 50)...))
	cache.Intercept(t, func(d store.Device) store.Device { return fullDisk{d, ct.Now(c).Size() - 10_000} })
	checkUnchanged(t, c.Path(), func() {
		ct.Is(t, tryAdd(t, c, ct.Jar(t, "second.jar", ct.Class("A", ""))), syscall.ENOSPC)
		ct.Is(t, c.Compact(t.Context(), cache.Compaction{Choose: keepAll}), syscall.ENOSPC)
	})
	ct.Equal(t, "files beside the cache", len(ct.Must(os.ReadDir(filepath.Dir(c.Path())))), 1)
}

// claiming returns a jar of entries that each claim to inflate to size bytes.
func claiming(t *testing.T, entries int, size uint64) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	raw := make([]byte, size/1000)
	for i := range entries {
		h := &zip.FileHeader{Name: strconv.Itoa(i), Method: zip.Deflate, UncompressedSize64: size, CompressedSize64: uint64(len(raw))}
		ct.Must(ct.Must(w.CreateRaw(h)).Write(raw))
	}
	ct.OK(t, w.Close())
	return b.Bytes()
}

// overlapping returns a jar whose directory lists the same bytes many times.
func overlapping(t *testing.T) []byte {
	b := jartest.Build(t, jartest.File("x", ct.Noise(1, 100<<10)))
	start, end := bytes.LastIndex(b, []byte("PK\x01\x02")), len(b)-22
	b = slices.Concat(b[:start], bytes.Repeat(b[start:end], 1000), b[end:])
	binary.LittleEndian.PutUint32(b[len(b)-10:], uint32(1000*(end-start)))
	return b
}

func nest(t *testing.T, e jartest.Entry, depth int) jartest.Entry {
	for range depth {
		e = jartest.Nested(t, "in.jar", e)
	}
	return e
}

func TestBadArchivesAreRefusedInBoundedMemory(t *testing.T) {
	leaf := jartest.File("x", "x")
	fan := leaf
	for range 8 { // 16⁸ entries in a few kilobytes
		copies := make([]jartest.Entry, 16)
		for i := range copies {
			copies[i] = jartest.File(strconv.Itoa(i)+".jar", fan.Body)
		}
		fan = jartest.Nested(t, "fan.jar", copies...)
	}
	longNames := make([]jartest.Entry, 500)
	for i := range longNames {
		longNames[i].Name = strconv.Itoa(i) + strings.Repeat("/d", 2000)
	}
	for name, c := range map[string]struct {
		archive []byte
		want    error
	}{
		"too deep":                   {jartest.Build(t, nest(t, leaf, 33)), jar.ErrLimit},
		"too deep, a step at a time": {jartest.Build(t, nest(t, leaf, 30), nest(t, leaf, 60)), jar.ErrLimit},
		"too many entries in all":    {jartest.Build(t, fan), jar.ErrLimit},
		"too large in all":           {claiming(t, 33, 1<<30), jar.ErrLimit},
		"an entry too large":         {claiming(t, 1, 17<<30), jar.ErrLimit},
		"an entry that cannot fit":   {claiming(t, 1, 13<<30), cache.ErrFull},
		"overlapping entries":        {overlapping(t), jar.ErrLimit},
		"a name too long":            {jartest.Build(t, jartest.File(strings.Repeat("n", 4097), "")), jar.ErrLimit},
		"too many implied folders":   {jartest.Build(t, longNames...), jar.ErrLimit},
	} {
		t.Run(name, func(t *testing.T) {
			target, path := ct.New(t), jartest.Save(t, t.TempDir()+"/bad.jar", c.archive)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			checkUnchanged(t, target.Path(), func() { ct.Is(t, tryAdd(t, target, path), c.want) })
			runtime.ReadMemStats(&after)
			if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
				t.Errorf("allocated %d MiB", allocated)
			}
		})
	}
}
