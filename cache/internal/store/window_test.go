package store_test

import (
	"io"
	"slices"
	"testing"

	ct "classfs/cache/internal/cachetest"
	"classfs/cache/internal/store"
)

type countingReader struct {
	io.ReaderAt
	calls, bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.calls, r.bytes = r.calls+1, r.bytes+len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestAWindowFetchesNeighboursAtOnceAndNothingElse(t *testing.T) {
	f, all := filled(t, 10, 20, 30, 50_000, 40)
	refs := slices.Concat(all[:1], all[4:], all[1:3])
	for _, c := range []struct {
		refs  []store.Ref
		calls int
	}{{all[:3], 1}, {refs, 3}} {
		r, w := &countingReader{ReaderAt: f}, new(store.Window)
		for i, ref := range c.refs {
			ct.Equal(t, "payload", string(ct.Must(w.Read(r, c.refs[i:])).Payload), string(ct.Must(store.Read(f, ref)).Payload))
		}
		ct.Equal(t, "calls", r.calls, c.calls)
		ct.Equal(t, "left the large record alone", r.bytes < 1000, true)
	}
}

func TestAWindowBlamesOnlyTheRecordThatIsDamaged(t *testing.T) {
	f, refs := filled(t, 10, 20, 30)
	ct.Flip(t, f.Name(), refs[1].Offset+20)
	ct.OK(t, f.Truncate(refs[2].Offset+5))
	w := new(store.Window)
	ct.Must(w.Read(f, refs))
	for i := range refs[1:] {
		_, err := w.Read(f, refs[i+1:])
		ct.Is(t, err, store.ErrDamaged)
	}
}
