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

// A Sieve chooses what a compaction keeps: nothing, unless it is told to. It
// knows the file from its records alone, so a damaged index costs nothing.
type Sieve struct {
	// All that the file names, oldest first.
	Classpaths []*Classpath
	Versions   []*Version
	Archives   []*Archive
	VMs        []*VM
	Limits     Limits

	// Damage says what is wrong with the file, and with what could not be kept.
	Damage []error

	s       *ReadView
	records map[ID]found
	kept    map[ID]bool
	order   []ID // of kept, each after what it refers to
	size    int64
	indexed int64 // bytes that an object adds to the index, on average
}

// found is the last whole record with some ID.
type found struct {
	ref  store.Ref
	kind store.Kind
}

func newSieve(file io.ReaderAt, head store.Superblock) (*Sieve, error) {
	v := &Sieve{
		s:       newSnapshot(file, store.Superblock{}),
		records: map[ID]found{}, kept: map[ID]bool{},
		Limits: diskOf(file).limits(), size: firstRecord, indexed: 90,
	}
	v.s.scanned = v.records
	for scanned, err := range store.Scan(file, head.End) {
		switch {
		case errors.Is(err, ErrDamaged):
			v.noteDamage(err)
		case err != nil:
			return nil, err
		case scanned.Kind != btree.Kind:
			v.records[ID(scanned.ID)] = found{scanned.Ref, scanned.Kind}
		}
	}
	// Whatever is left of the index has its uses.
	committed := newSnapshot(file, head)
	if size, err := committed.index.Size(); err == nil {
		v.indexed = size/int64(max(len(v.records), 1)) + 1
	}
	for _, id := range slices.Sorted(maps.Keys(v.records)) {
		switch v.records[id].kind {
		case kindClasspath:
			// If its last record is lost, an earlier one would bring back old code.
			if last, err := committed.place(id); err == nil && last != v.records[id].ref {
				continue
			}
			collect(v, &v.Classpaths, v.s.Classpaths(), id)
		case kindVersion:
			collect(v, &v.Versions, v.s.Versions(), id)
		case kindArchive:
			collect(v, &v.Archives, v.s.Archives(), id)
		case kindVM:
			collect(v, &v.VMs, v.s.VMs(), id)
		case kindLimits:
			if limits, err := limitsLayout.load(v.s, id, nil, nil); err == nil {
				v.Limits = *limits
				v.Keep(id, v.size+1<<10)
			}
		}
	}
	return v, nil
}

func collect[T any](v *Sieve, list *[]*T, table Table[T], id ID) {
	object, err := table.ByID(id)
	if v.noteDamage(err); err == nil {
		*list = append(*list, object)
	}
}

func (v *Sieve) noteDamage(err error) {
	if err != nil {
		v.Damage = append(v.Damage, err)
	}
}

// Size estimates the file that would hold what is kept so far.
func (v *Sieve) Size() int64 { return v.size }

// Kept reports whether an object is kept.
func (v *Sieve) Kept(id ID) bool { return v.kept[id] }

// Whole reports whether an object could be kept, given room.
func (v *Sieve) Whole(id ID) bool {
	if len(v.Damage) == 0 {
		return true
	}
	defer v.unmark(len(v.order), v.size)
	return v.mark(id) == nil
}

func (v *Sieve) unmark(count int, size int64) {
	for _, id := range v.order[count:] {
		delete(v.kept, id)
	}
	v.order, v.size = v.order[:count], size
}

// Keep keeps a classpath, version, archive or VM with all that it needs, if
// that is whole and leaves Size within limit. It reports whether it did.
func (v *Sieve) Keep(id ID, limit int64) bool {
	count, size := len(v.order), v.size
	err := v.mark(id)
	if err == nil && v.size <= limit {
		return true
	}
	v.unmark(count, size)
	if err != nil {
		v.noteDamage(fmt.Errorf("%s: %w", v.describe(id), err))
	}
	return false
}

func (v *Sieve) mark(id ID) error {
	if id == 0 || v.kept[id] {
		return nil
	}
	record, ok := v.records[id]
	if !ok {
		return fmt.Errorf("%w: a part of it is lost", ErrDamaged)
	}
	needs, err := v.needs(id, record.kind)
	v.kept[id] = true // already, so that a cycle ends
	for i := 0; i < len(needs) && err == nil; i++ {
		err = v.mark(needs[i])
	}
	v.order, v.size = append(v.order, id), v.size+int64(record.ref.Size)+v.indexed
	return err
}

func (v *Sieve) describe(id ID) string {
	return cmp.Or(
		describeIn(v.s.Classpaths(), id, func(p *Classpath) string { return "classpath " + p.Name }),
		describeIn(v.s.Versions(), id, func(v *Version) string { return "version " + v.Name }),
		describeIn(v.s.Archives(), id, func(a *Archive) string { return "archive " + a.Name }),
		describeIn(v.s.VMs(), id, func(vm *VM) string { return "VM " + vm.Name }),
	)
}

func describeIn[T any](table Table[T], id ID, name func(*T) string) string {
	object, err := table.ByID(id)
	if err != nil {
		return ""
	}
	return name(object)
}
