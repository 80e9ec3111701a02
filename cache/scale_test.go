package cache_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
)

func classNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("org/library%d/part%d/Class%d", i/1000, i/50%20, i)
	}
	return names
}

func cacheOf(t testing.TB, classes int) (path string, names []string) {
	c := ct.Must(cache.Create(t.TempDir() + "/test.cfs"))
	defer c.Close()
	names = classNames(classes)
	for some := range slices.Chunk(names, 50_000) {
		ct.OK(t, c.Fill(t.Context(), some))
	}
	return c.Path(), names
}

func findClass(t testing.TB, s *cache.ReadView, name string) {
	if got := ct.Must(s.ReadAll(ct.Must(s.ROMClass(name, sha256.Sum256([]byte(name)))))); string(got) != name {
		t.Fatalf("%s reads as %s", name, got)
	}
}

type countingReader struct {
	io.ReaderAt
	reads, bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.reads, r.bytes = r.reads+1, r.bytes+len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestOpeningAndFindingReadAboutAsMuchInALargeCache(t *testing.T) {
	cost := func(classes int) *countingReader {
		path, names := cacheOf(t, classes)
		r := &countingReader{ReaderAt: strings.NewReader(readFile(path))}
		findClass(t, ct.Must(cache.ReadViewOf(r)), names[classes/2])
		return r
	}
	// The index has one more level, and is searched twice: by name and by id.
	if small, large := cost(1000), cost(100_000); large.reads > small.reads+2 || large.bytes > 32<<10 {
		t.Errorf("%d reads of %d bytes in all, against %d of %d", large.reads, large.bytes, small.reads, small.bytes)
	}
}

func BenchmarkOpenAndFind(b *testing.B) {
	for _, classes := range []int{1000, 1_000_000} {
		b.Run(strconv.Itoa(classes), func(b *testing.B) {
			path, names := cacheOf(b, classes)
			b.ReportAllocs()
			for i := 0; b.Loop(); i += 7919 {
				c := ct.Must(cache.Open(path))
				findClass(b, ct.Now(c), names[i%classes])
				ct.OK(b, c.Close())
			}
		})
	}
}
