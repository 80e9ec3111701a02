package cache_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"classfs/cache"
	"classfs/cache/internal/btree"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/internal/store"
	"classfs/cache/report"
)

// records returns where the records of an intact cache lie.
func records(file []byte) []store.Scanned {
	var all []store.Scanned
	for scanned, err := range store.Scan(bytes.NewReader(file), int64(len(file))) {
		all = append(all, ct.Must(scanned, err))
	}
	return all
}

// checkDamaged checks that a damaged copy of the fixture says so, serves nothing
// wrong, and is intact after a compaction. It returns whether that lost anything.
func checkDamaged(t *testing.T, dir string, file []byte, truth []string) (lost bool) {
	t.Helper()
	c := openCopy(t, dir, file)
	defer c.Close()
	checkFacts := func() int {
		facts, err := describe(ct.Now(c))
		if err != nil {
			ct.Is(t, err, cache.ErrDamaged)
		}
		for _, fact := range facts {
			if !slices.Contains(truth, fact) {
				t.Fatalf("wrongly serves %s", fact)
			}
		}
		return len(facts)
	}
	checkFacts()
	ct.Is(t, errors.Join(ct.Now(c).Verify(nil)...), cache.ErrDamaged)
	compact(t, c)
	ct.Verify(t, c)
	return checkFacts() < len(truth)
}

func TestDamageToAnyRecordIsFoundAndCostsAtMostWhatNeedsIt(t *testing.T) {
	file, dir, r := []byte(readFile(fixtures[len(fixtures)-1])), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	truth := ct.Must(describe(ct.Must(cache.ReadViewOf(bytes.NewReader(file)))))
	for _, record := range records(file) {
		for _, at := range []int{r.IntN(17), r.IntN(int(record.Size))} {
			damaged := bytes.Clone(file)
			damaged[int(record.Offset)+at] ^= 1 << r.IntN(8)
			if lost := checkDamaged(t, dir, damaged, truth); lost && record.Kind == btree.Kind {
				t.Errorf("damage to the index node at %d lost content", record.Offset)
			}
		}
	}
	for size := 60; size < len(file); size += 1 + r.IntN(1000) {
		checkDamaged(t, dir, file[:size], truth)
	}
}

func TestRepairNeverBringsBackAnEarlierClasspath(t *testing.T) {
	c := ct.New(t)
	for _, file := range []string{"old.jar", "new.jar"} {
		ct.Must(c.Add(t.Context(), cache.AddRequest{Name: "app", Paths: []string{ct.Jar(t, file)}}))
	}
	id := ct.Must(ct.Now(c).Classpaths().Named("app")).ID
	own := slices.DeleteFunc(records([]byte(readFile(c.Path()))), func(r store.Scanned) bool { return r.ID != uint32(id) })
	ct.Flip(t, c.Path(), own[1].Offset)
	compact(t, c)
	_, err := c.Current(t.Context(), "app")
	ct.Is(t, err, cache.ErrNotFound)
}

// FuzzReader overwrites part of the fixture and uses all of it. With reseal the
// checksums are made good again, so that the decoders see the damage.
func FuzzReader(f *testing.F) {
	whole := []byte(readFile(fixtures[len(fixtures)-1]))
	layout := records(whole)
	for i, record := range layout[:40] {
		f.Add(uint16(record.Offset)+17+uint16(i%8), []byte{0xff, byte(i)}, true)
	}
	f.Add(uint16(32), []byte{1}, true)
	f.Fuzz(func(t *testing.T, offset uint16, patch []byte, reseal bool) {
		file := bytes.Clone(whole)
		copy(file[int(offset)%len(file):], patch)
		if reseal {
			for _, at := range []int{0, 4096} {
				binary.LittleEndian.PutUint64(file[at+52:], xxhash.Sum64(file[at:at+52]))
			}
			for _, r := range layout {
				binary.LittleEndian.PutUint64(file[r.Offset:], xxhash.Sum64(file[r.Offset:][8:r.Size])^uint64(r.Offset))
			}
		}
		s, err := cache.ReadViewOf(bytes.NewReader(file))
		if err != nil {
			return
		}
		problems := s.Verify(nil)
		if _, err := describe(s); err != nil && !reseal && problems == nil {
			t.Errorf("Verify passes, but reading fails: %v", err)
		}
		_, _ = report.Gather("/srv/example/test.cfs", s, report.Listings{Classpaths: true, Stale: true})
		versions, _ := s.Versions().All()
		for _, v := range versions {
			_, _ = s.Merged(v)
		}
		for entry, err := range s.ROMEntries("") {
			if err == nil {
				_, _, _ = s.Describe(entry.Blob)
			}
		}
		if keepSet, err := s.KeepSet(); err == nil {
			keepAll(keepSet)
		}
	})
}
