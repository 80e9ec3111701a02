package sidecar

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"classfs/cache"
)

// Verify reads the plain copies of what a view holds, and returns an error for each
// that differs. If told to, it removes those, for the next launch to make anew.
func (d Dir) Verify(view *cache.ReadView, remove bool) (problems []error) {
	var copies []Copy
	// What the cache itself lacks is for its own check to report.
	jars, _ := view.Jars().All()
	for _, j := range jars {
		copies = append(copies, CopyOf(view, j.Path(), j.Content))
	}
	archives, _ := view.Archives().All()
	for _, a := range archives {
		copies = append(copies, CopyOf(view, a.Path(), a.Image))
	}
	vms, _ := view.VMs().All()
	for _, vm := range vms {
		files, _ := CopiesOfVM(view, vm)
		copies = append(copies, files...)
	}
	derived, _ := fs.Glob(os.DirFS(d.path), IndexFolder("*/*"))
	for _, path := range derived {
		if c, ok := d.asNamed(path); ok {
			copies = append(copies, c)
		}
	}
	unread := &DigestCache{files: map[string]fingerprint{}}
	for _, c := range d.Missing(unread, copies) {
		path := d.Path(c.Path)
		if _, err := os.Lstat(path); err != nil {
			continue // it is made when it is needed
		}
		problem := fmt.Errorf("plain copy %s: %w", path, cache.ErrDamaged)
		if remove {
			problem = errors.Join(problem, os.Remove(path))
		}
		problems = append(problems, problem)
	}
	return problems
}
