package cache_test

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/cache"
	"classfs/jar/jartest"
)

// A deriver adds to the derived classpath "d" of a new cache.
type deriver struct {
	t *testing.T
	*cache.Cache
	cache.Derivation
}

func newDeriver(t *testing.T) *deriver {
	t.Helper()
	c, err := cache.Create(filepath.Join(t.TempDir(), "test.cfs"))
	d := &deriver{t, c, cache.Derivation{Name: "d", About: "first"}}
	d.check(err)
	t.Cleanup(func() { d.check(c.Close()) })
	return d
}

func (d *deriver) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *deriver) put(path, content string) error {
	d.Entries = map[string][]byte{path: []byte(content)}
	return d.Derive(d.t.Context(), d.Derivation)
}

// from writes a jar and derives from that from now on.
func (d *deriver) from(path, content string) {
	d.t.Helper()
	d.Paths = []string{jartest.Save(d.t, path, jartest.Build(d.t, jartest.File("f", content)))}
	_, sources, err := cache.InspectClassPath(d.Paths)
	d.check(err)
	d.Sources = sources
}

// expect checks all that the classpath serves, and returns its version.
func (d *deriver) expect(want map[string]string) *cache.Version {
	d.t.Helper()
	v, err := d.Current(d.t.Context(), d.Name)
	d.check(err)
	s, err := d.ReadView()
	d.check(err)
	tree, err := s.Merged(v)
	d.check(err)
	got := map[string]string{}
	for i, e := range tree.Entries {
		if e.Kind != cache.Folder {
			content, err := s.ReadAll(e.Ref)
			d.check(err)
			got[tree.Path(i)] = string(content)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		d.t.Fatalf("served (-want +got):\n%s", diff)
	}
	return v
}

func TestDeriveServesTheLatestOfEachEntryFromFewJars(t *testing.T) {
	d, random := newDeriver(t), rand.New(rand.NewPCG(1, 2))
	want := map[string]string{"about": "first"}
	for n := uint(1); n <= 100; n++ {
		path := fmt.Sprint("x/", random.IntN(60))
		want[path] = strings.Repeat("z", random.IntN(3)*100)
		d.check(d.put(path, want[path]))
		if v := d.expect(want); len(v.Members) > bits.Len(n)+1 {
			t.Fatalf("%d jars after %d batches", len(v.Members), n)
		}
	}
}

func TestDeriveStoresEachContentOnce(t *testing.T) {
	d := newDeriver(t)
	const batches, size = 32, 100_000
	for i := range batches {
		d.check(d.put(fmt.Sprint(i), strings.Repeat(fmt.Sprintf("%10d", i), size/10)))
	}
	used := d.Used()
	if used > batches*size*5/4 {
		t.Errorf("%d bytes take %d", batches*size, used)
	}
	d.check(d.Derive(t.Context(), d.Derivation))
	if d.Used() != used {
		t.Errorf("the last batch again took %d more bytes", d.Used()-used)
	}
}

func TestDeriveDropsWhatWasMadeFromOtherFiles(t *testing.T) {
	d, path := newDeriver(t), filepath.Join(t.TempDir(), "a.jar")
	d.from(path, "v1")
	d.check(d.put("old", "1"))
	late := *d
	d.from(path, "v2")
	if _, err := d.Current(t.Context(), d.Name); !errors.Is(err, cache.ErrGone) {
		t.Errorf("Current = %v, want ErrGone", err)
	}
	d.check(d.put("new", "2"))
	if err := late.put("late", "1"); !errors.Is(err, cache.ErrOutdated) {
		t.Errorf("Derive from the old jar = %v, want ErrOutdated", err)
	}
	d.expect(map[string]string{"about": "first", "new": "2"})
}

func TestDeriveNeverMixesTwoThatShareAName(t *testing.T) {
	d := newDeriver(t)
	d.check(d.put("a", "1"))
	d.About = "second"
	d.check(d.put("b", "2"))
	d.expect(map[string]string{"about": "second", "b": "2"})
}

func TestDeriveRefusesEntriesThatAJVMCouldLoad(t *testing.T) {
	d := newDeriver(t)
	for _, path := range []string{"a/B.class", "x.jar", "X.ZIP", "about", "../x", ""} {
		if d.put(path, "") == nil {
			t.Errorf("%q was taken", path)
		}
	}
}

func TestDeriveLeavesAnAddedClasspathAlone(t *testing.T) {
	d := newDeriver(t)
	d.from(filepath.Join(t.TempDir(), "a.jar"), "added")
	_, err := d.Add(t.Context(), cache.AddRequest{Name: d.Name, Paths: d.Paths})
	d.check(err)
	if d.put("f", "derived") == nil {
		t.Error("Derive took its name")
	}
	d.expect(map[string]string{"f": "added"})
}
