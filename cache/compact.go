package cache

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"classfs/cache/internal/btree"
	"classfs/cache/internal/store"
)

// A Compaction says what [Cache.Compact] keeps.
type Compaction struct {
	// Choose fills the set of objects to keep. If it returns false, the file stays as it is.
	Choose func(*KeepSet) bool
	// Switch, if set, is called when the new file is ready. It must call
	// install, which puts it in place, or else return an error.
	Switch func(install func() error) error
}

// Compact replaces the file with one that holds only the chosen objects that are intact. Objects keep their
// IDs. Readers go on reading the old file for as long as they hold a ReadView of it.
func (c *Cache) Compact(ctx context.Context, plan Compaction) error {
	old, err := c.lock(ctx)
	if err != nil {
		return WithPath(c.path, err)
	}
	defer old.Close()
	head, err := store.Recover(wrapDevice(old))
	if err != nil {
		return WithPath(c.path, err)
	}
	keepSet, err := newKeepSet(old, head)
	if err != nil {
		return WithPath(c.path, err)
	}
	if !plan.Choose(keepSet) {
		return nil
	}
	if err := keepSet.freeDropped(old); err != nil {
		return WithPath(c.path, err)
	}
	next, err := newReplacementFile(c.path)
	if err != nil {
		return WithPath(c.path, err)
	}
	defer next.discard()
	if err := keepSet.copyTo(next.File, head); err != nil {
		return WithPath(c.path, err)
	}
	if plan.Switch == nil {
		return next.install()
	}
	return plan.Switch(next.install)
}

// copyTo writes the kept records, and an index derived from them.
func (k *KeepSet) copyTo(file *os.File, head store.Superblock) error {
	dev := wrapDevice(file)
	blank := store.Blank(head.Lineage, head.NextID)
	if _, err := dev.WriteAt(blank, 0); err != nil {
		return err
	}
	t, err := begin(dev, filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	for _, id := range k.order {
		record, err := store.Read(k.s.file, k.records[id].ref)
		if err != nil {
			return err
		}
		t.pending[byID+id.value()] = btree.FormatRef(t.w.Append(record))
	}
	// Objects are indexed oldest first, so that a key that several share names the newest.
	for _, id := range slices.Sorted(maps.Keys(k.kept)) {
		if err := k.index(t, id); err != nil {
			return err
		}
	}
	return t.commit()
}

// index makes the rows that find an object by something other than its ID.
func (k *KeepSet) index(t *tx, id ID) error {
	switch s := k.s; k.records[id].kind {
	case kindBlob:
		return indexWith(t, id, s.blob, func(b *blob) {
			if b.class != nil {
				t.indexClass(b.class.Name, Content{id, b.size, b.digest})
			} else if len(b.data) == 0 && !b.deflated {
				t.pending[byDigest+b.digest.key()] = id.value()
			}
		})
	case kindTree:
		tree, err := s.Tree(id)
		if err != nil {
			return err
		}
		return k.indexEntries(t, tree)
	case kindJar:
		return indexWith(t, id, s.Jars().ByID, func(j *Jar) {
			t.pending[jarByName+j.Name] = id.value()
			t.pending[treeByDigest+j.Digest.key()] = j.Tree.value()
		})
	case kindVersion:
		return indexWith(t, id, s.Versions().ByID, func(ver *Version) { t.pending[versionByName+ver.Name] = id.value() })
	case kindClasspath:
		return indexWith(t, id, s.Classpaths().ByID, t.indexClasspath)
	case kindArchive:
		return indexWith(t, id, s.Archives().ByID, t.indexArchive)
	case kindVM:
		return indexWith(t, id, s.VMs().ByID, func(vm *VM) { t.pending[vmByName+vm.Name] = id.value() })
	case kindLimits:
		t.pending[limitsKey] = id.value()
	}
	return nil
}

func indexWith[T any](t *tx, id ID, load func(ID) (*T, error), index func(*T)) error {
	object, err := load(id)
	if err == nil {
		index(object)
	}
	return errors.Join(err, t.w.Err())
}

// indexEntries makes the rows by which a later add finds what a tree holds already.
func (k *KeepSet) indexEntries(t *tx, tree *Tree) error {
	for i, e := range tree.Entries {
		if e.Kind != File {
			continue
		}
		b, err := k.s.blob(e.Ref)
		if err != nil {
			return err
		}
		if inside, ok := tree.Child(e.Parent, e.Name+"!"); ok && tree.Entries[inside].Kind == Nested {
			t.pending[treeByDigest+b.digest.key()] = tree.Entries[inside].Ref.value()
		} else if len(b.extents) == 0 {
			t.pending[entryKey(tree.Path(i), b.digest)] = e.Ref.value()
		}
	}
	return nil
}
