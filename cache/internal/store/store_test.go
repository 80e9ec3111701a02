package store_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	ct "classfs/cache/internal/cachetest"
	"classfs/cache/internal/store"
)

// filled returns a file of one commit for each payload size, and where the records are.
func filled(t *testing.T, sizes ...int) (*os.File, []store.Ref) {
	t.Helper()
	f := ct.Must(os.Create(t.TempDir() + "/file"))
	t.Cleanup(func() { ct.OK(t, f.Close()) })
	ct.Must(f.Write(store.Blank(7, 1)))
	var refs []store.Ref
	for _, size := range sizes {
		w := ct.Must(store.Begin(f))
		ref := w.Append(store.Record{ID: w.NewID(), Kind: 2, Payload: []byte(ct.Noise(1, size))})
		ct.OK(t, w.Commit(ref))
		refs = append(refs, ref)
	}
	return f, refs
}

func TestCommittedRecordsReadBackAndOthersAreDropped(t *testing.T) {
	f, refs := filled(t, 0, 2<<20)
	dead := ct.Must(store.Begin(f))
	dead.Append(store.Record{Payload: make([]byte, 2<<20)})

	want := store.Superblock{Lineage: 7, Generation: 2, End: store.Start + 2*17 + 2<<20, Root: refs[1], NextID: 3}
	ct.Equal(t, "head", ct.Must(store.Begin(f)).Base(), want)
	ct.Equal(t, "size", ct.Must(f.Stat()).Size(), want.End)
	ct.Equal(t, "payload", string(ct.Must(store.Read(f, refs[1])).Payload) == ct.Noise(1, 2<<20), true)
}

func TestARecordInTheWrongPlaceIsDamage(t *testing.T) {
	f, refs := filled(t, 10, 10)
	first := make([]byte, refs[0].Size)
	ct.Must(f.ReadAt(first, refs[0].Offset))
	ct.Must(f.WriteAt(first, refs[1].Offset))
	_, err := store.Read(f, refs[1])
	ct.Is(t, err, store.ErrDamaged)
}

func TestDamageToOneSuperblockLosesNothingAndIsRepaired(t *testing.T) {
	f, _ := filled(t, 10)
	want, whole := ct.Must(store.Head(f)), ct.Must(os.ReadFile(f.Name()))
	for i := range int64(2 * 60) {
		ct.Flip(t, f.Name(), i/60*4096+i%60)
		ct.Equal(t, "head", ct.Must(store.Head(f)), want)
		ct.Must(store.Begin(f))
		ct.Equal(t, "repaired", bytes.Equal(ct.Must(os.ReadFile(f.Name())), whole), true)
	}
	ct.Flip(t, f.Name(), 20)
	ct.Flip(t, f.Name(), 4096+20)
	_, err := store.Head(f)
	ct.Is(t, err, store.ErrDamaged)
}

func TestAFileCutShortTakesNoWrite(t *testing.T) {
	for _, sizes := range [][]int{nil, {10}} {
		f, _ := filled(t, sizes...)
		end := ct.Must(store.Head(f)).End
		ct.OK(t, f.Truncate(end-1))
		_, err := store.Begin(f)
		ct.Is(t, err, store.ErrDamaged)
		var last error
		for _, err := range store.Scan(f, end) {
			last = err
		}
		ct.Is(t, last, store.ErrDamaged)
	}
}

func TestScanLosesOnlyTheDamagedRecord(t *testing.T) {
	f, refs := filled(t, 30, 0, 5000, 30)
	end := ct.Must(store.Head(f)).End
	for i, ref := range refs {
		for at := range int64(min(ref.Size, 25)) {
			ct.Flip(t, f.Name(), ref.Offset+at)
			var found []store.Ref
			for scanned, err := range store.Scan(f, end) {
				if err == nil {
					found = append(found, scanned.Ref)
				}
			}
			if !slices.Equal(found, slices.Concat(refs[:i], refs[i+1:])) {
				t.Fatalf("with byte %d of record %d flipped, found %v of %v", at, i, found, refs)
			}
			ct.Flip(t, f.Name(), ref.Offset+at)
		}
	}
}
