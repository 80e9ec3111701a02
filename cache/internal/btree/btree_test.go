package btree

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"classfs/cache/internal/store"
)

func newWriter(t *testing.T) *store.Writer {
	t.Helper()
	f, err := os.Create(t.TempDir() + "/file")
	if err == nil {
		t.Cleanup(func() { _ = f.Close() })
		_, err = f.Write(store.Blank(1, 1))
	}
	w, beginErr := store.Begin(f)
	if err != nil || beginErr != nil {
		t.Fatal(err, beginErr)
	}
	return w
}

func checkAgainst(t *testing.T, tree Tree, model map[string]string, randomKey func() string) {
	t.Helper()
	for range 100 {
		key := randomKey()
		if got, err := tree.Get(key); got != model[key] || err != nil {
			t.Fatalf("Get(%q) = %q, %v; want %q", key, got, err, model[key])
		}
	}
	keys := slices.Sorted(maps.Keys(model))
	for _, bounds := range [][2]string{{"", ""}, {randomKey()[:1], ""}, {"", randomKey()}, {randomKey()[:1], randomKey()}} {
		var got, want []Item
		for _, key := range keys {
			if strings.HasPrefix(key, bounds[0]) && key >= bounds[1] {
				want = append(want, Item{key, model[key]})
			}
		}
		for item, err := range tree.Scan(bounds[0], bounds[1]) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, item)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("Scan(%q) yields %d items, want %d", bounds, len(got), len(want))
		}
	}
}

func TestATreeBehavesAsAMapAndOldRootsNeverChange(t *testing.T) {
	for seed := range uint64(8) {
		r, w := rand.New(rand.NewPCG(seed, 0)), newWriter(t)
		randomKey := func() string { return strconv.Itoa(r.IntN(4000)) }
		tree, model := New(w), map[string]string{}
		for range 20 {
			old, oldModel := tree, maps.Clone(model)
			changes := map[string]string{}
			for range r.IntN(1 << r.IntN(13)) {
				changes[randomKey()] = strings.Repeat("v", r.IntN(1<<r.IntN(13)+1))
			}
			if r.IntN(5) == 0 { // This empties whole nodes, and at times the tree.
				from := randomKey()[:r.IntN(2)]
				for key := range model {
					if key >= from {
						changes[key] = ""
					}
				}
			}
			root, err := tree.Apply(w, changes)
			if err != nil {
				t.Fatal(err)
			}
			maps.Copy(model, changes)
			maps.DeleteFunc(model, func(_, value string) bool { return value == "" })
			tree = tree.At(root)
			checkAgainst(t, tree, model, randomKey)
			checkAgainst(t, old, oldModel, randomKey)
		}
	}
}

func TestANodeThatIsItsOwnChildIsDamage(t *testing.T) {
	w := newWriter(t)
	n := node{branch: true, items: []Item{{"k", FormatRef(store.Ref{Offset: store.Start, Size: 26})}}}
	root := w.Append(store.Record{Kind: Kind, Payload: n.appendTo(nil)})
	if _, err := New(w).At(root).Get("k"); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func FuzzParseNode(f *testing.F) {
	f.Add((&node{items: []Item{{"key", "1"}, {"keys", "2"}}}).appendTo(nil))
	f.Fuzz(func(t *testing.T, b []byte) {
		if n := parseNode(b); n != nil && !reflect.DeepEqual(parseNode(n.appendTo(nil)), n) {
			t.Errorf("%+v does not come back", n)
		}
	})
}
