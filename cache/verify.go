package cache

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"classfs/cache/internal/store"
)

// Verify checks every record, and that every object reads back with the digest that it was stored under. It
// returns one error for each damaged thing. It reports its progress unless progress is nil.
func (s *ReadView) Verify(progress func(done, total int64)) []error {
	v := verifier{s: s, intact: map[ID]bool{}}
	if progress == nil {
		progress = func(_, _ int64) {}
	}
	// The scan is quick; reading back takes about nine times as long.
	for scanned, err := range store.Scan(s.file, s.Size()) {
		v.note("the file", err)
		progress(scanned.Offset/10, s.Size())
	}
	v.progress = func() { progress(min(s.Size()/10+v.read.Load()/4, s.Size()), s.Size()) }

	for _, err := range s.index.Scan("", "") {
		v.note("the index", err)
	}
	verifyEach(&v, "jar", s.Jars(), func(j *Jar) error { return cmp.Or(v.blob(j.Blob), v.tree(j.Tree)) })
	verifyEach(&v, "VM", s.VMs(), func(vm *VM) error { return v.tree(vm.Tree) })
	verifyEach(&v, "archive", s.Archives(), func(a *Archive) error {
		return cmp.Or(v.blob(a.Image.Blob), v.blob(a.List.Blob), v.blob(cmp.Or(a.UnpatchedImage.Blob, a.List.Blob)))
	})
	verifyEach(&v, "version", s.Versions(), func(*Version) error { return nil })
	verifyEach(&v, "classpath", s.Classpaths(), func(p *Classpath) error {
		_, err := s.Versions().ByID(p.Version)
		return err
	})
	return v.problems
}

type verifier struct {
	s        *ReadView
	intact   map[ID]bool
	read     atomic.Int64
	progress func()
	problems []error
}

func (v *verifier) note(what string, err error) {
	if err != nil {
		v.problems = append(v.problems, fmt.Errorf("%s: %w", what, err))
	}
}

func verifyEach[T any](v *verifier, noun string, table Table[T], check func(*T) error) {
	list, _ := table.List() // The scan of the index has reported any error.
	for _, o := range list {
		object, err := table.ByID(o.ID)
		if err == nil {
			err = check(object)
		}
		v.note(noun+" "+o.Name, err)
		v.progress()
	}
}

// blob may run on several goroutines, since it only reads v.intact.
func (v *verifier) blob(id ID) error {
	if v.intact[id] {
		return nil
	}
	b, err := v.s.blob(id)
	if err != nil {
		return err
	}
	digest, err := DigestOf(v.s.contentOf(b))
	if err == nil && digest != b.digest {
		err = fmt.Errorf("%w: its content does not have its digest", ErrDamaged)
	}
	v.read.Add(b.size)
	return err
}

func (v *verifier) tree(id ID) error {
	if v.intact[id] {
		return nil
	}
	t, err := v.s.Tree(id)
	if err != nil {
		return err
	}
	errs := v.files(t.Entries)
	v.intact[id] = true // Marking comes first, so that a cycle ends.
	for i, e := range t.Entries {
		if e.Kind == Nested {
			errs[i] = v.tree(e.Ref)
		}
		if errs[i] != nil {
			v.intact[id] = false
			return fmt.Errorf("%s: %w", t.Path(i), errs[i])
		}
		v.intact[e.Ref] = true
	}
	return nil
}

// files checks the entries that have content, on all CPUs.
func (v *verifier) files(entries []Entry) []error {
	errs := make([]error, len(entries))
	var workers sync.WaitGroup
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(entries); i = int(next.Add(1)) - 1 {
				if e := entries[i]; e.Kind != Folder && e.Kind != Nested {
					errs[i] = v.blob(e.Ref)
				}
			}
		})
	}
	workers.Wait()
	return errs
}
