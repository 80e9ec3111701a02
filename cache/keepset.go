package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"classfs/cache/internal/btree"
	"classfs/cache/internal/store"
)

// A KeepSet is the set of objects that a compaction keeps. It starts empty. It is built by scanning the file's
// records, so it works even if the index is damaged.
type KeepSet struct {
	// These list all objects in the file, oldest first.
	Classpaths []*Classpath
	Versions   []*Version
	Archives   []*Archive
	VMs        []*VM
	Limits     Limits

	// Damage lists the damage in the file, and the objects that it has cost.
	Damage []error

	s          *ReadView
	records    map[ID]scannedRecord
	kept       map[ID]bool
	order      []ID // order lists the kept objects, each after those that it refers to.
	size       int64
	indexBytes int64 // indexBytes is what an object adds to the index, on average.
}

// A scannedRecord is the last intact record with some ID.
type scannedRecord struct {
	ref  store.Ref
	kind store.Kind
}

func newKeepSet(file io.ReaderAt, head store.Superblock) (*KeepSet, error) {
	k := &KeepSet{
		s:       newReadView(file, store.Superblock{}),
		records: map[ID]scannedRecord{}, kept: map[ID]bool{},
		Limits: diskSpaceOf(file).limits(), size: firstRecord, indexBytes: 90,
	}
	k.s.scanned = k.records
	for scanned, err := range store.Scan(file, head.End) {
		switch {
		case errors.Is(err, ErrDamaged):
			k.noteDamage(err)
		case err != nil:
			return nil, err
		case scanned.Kind != btree.Kind:
			k.records[ID(scanned.ID)] = scannedRecord{scanned.Ref, scanned.Kind}
		}
	}
	// The committed index, if it is readable, gives a size estimate and each classpath's last record.
	committed := newReadView(file, head)
	if size, err := committed.index.Size(); err == nil {
		k.indexBytes = size/int64(max(len(k.records), 1)) + 1
	}
	for _, id := range slices.Sorted(maps.Keys(k.records)) {
		switch k.records[id].kind {
		case kindClasspath:
			// If a classpath's last record is lost, an earlier one would bring back old code.
			if last, err := committed.recordOf(id); err == nil && last != k.records[id].ref {
				continue
			}
			appendObject(k, &k.Classpaths, k.s.Classpaths(), id)
		case kindVersion:
			appendObject(k, &k.Versions, k.s.Versions(), id)
		case kindArchive:
			appendObject(k, &k.Archives, k.s.Archives(), id)
		case kindVM:
			appendObject(k, &k.VMs, k.s.VMs(), id)
		case kindLimits:
			if limits, err := limitsLayout.load(k.s, id, nil, nil); err == nil {
				k.Limits = *limits
				k.Keep(id, k.size+1<<10)
			}
		}
	}
	return k, nil
}

func appendObject[T any](k *KeepSet, list *[]*T, table Table[T], id ID) {
	object, err := table.ByID(id)
	if k.noteDamage(err); err == nil {
		*list = append(*list, object)
	}
}

func (k *KeepSet) noteDamage(err error) {
	if err != nil {
		k.Damage = append(k.Damage, err)
	}
}

// Size estimates the file that would hold what is kept so far.
func (k *KeepSet) Size() int64 { return k.size }

// Kept reports whether an object is kept.
func (k *KeepSet) Kept(id ID) bool { return k.kept[id] }

// Intact reports whether an object and everything that it refers to are undamaged.
func (k *KeepSet) Intact(id ID) bool {
	if len(k.Damage) == 0 {
		return true
	}
	defer k.unmark(len(k.order), k.size)
	return k.mark(id) == nil
}

func (k *KeepSet) unmark(count int, size int64) {
	for _, id := range k.order[count:] {
		delete(k.kept, id)
	}
	k.order, k.size = k.order[:count], size
}

// Keep keeps a classpath, version, archive or VM with everything that it refers to, if all of that is intact
// and Size stays within limit. It reports whether it did.
func (k *KeepSet) Keep(id ID, limit int64) bool {
	count, size := len(k.order), k.size
	err := k.mark(id)
	if err == nil && k.size <= limit {
		return true
	}
	k.unmark(count, size)
	if err != nil {
		k.noteDamage(fmt.Errorf("%s: %w", k.describe(id), err))
	}
	return false
}

func (k *KeepSet) mark(id ID) error {
	if id == 0 || k.kept[id] {
		return nil
	}
	record, ok := k.records[id]
	if !ok {
		return fmt.Errorf("%w: a part of it is lost", ErrDamaged)
	}
	needs, err := k.refsOf(id, record.kind)
	k.kept[id] = true // Marking comes first, so that a cycle ends.
	for i := 0; i < len(needs) && err == nil; i++ {
		err = k.mark(needs[i])
	}
	k.order, k.size = append(k.order, id), k.size+int64(record.ref.Size)+k.indexBytes
	return err
}

func (k *KeepSet) describe(id ID) string {
	return cmp.Or(
		describeIn(k.s.Classpaths(), id, func(p *Classpath) string { return "classpath " + p.Name }),
		describeIn(k.s.Versions(), id, func(v *Version) string { return "version " + v.Name }),
		describeIn(k.s.Archives(), id, func(a *Archive) string { return "archive " + a.Name }),
		describeIn(k.s.VMs(), id, func(vm *VM) string { return "VM " + vm.Name }),
	)
}

func describeIn[T any](table Table[T], id ID, name func(*T) string) string {
	object, err := table.ByID(id)
	if err != nil {
		return ""
	}
	return name(object)
}
