package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"classfs/cache/codec"
)

// A VM is a Java runtime image that the cache holds.
type VM struct {
	Object
	// Identity identifies what the image was made from.
	Identity string
	Tree     ID
	Size     int64
}

func (vm *VM) code(c *codec.Coder) {
	vm.Object.code(c)
	c.String(&vm.Identity)
	codec.Int(c, &vm.Tree)
	codec.Int(c, &vm.Size)
}

// Path returns the VM's home below a mount or a folder of plain copies.
func (vm *VM) Path() string { return "vm/" + vm.Name }

// VMFor returns the VM with this name and identity. It fails with [ErrNotFound]
// only if the name is free: a VM never changes under the JVMs that run it.
func (s *ReadView) VMFor(name, identity string) (*VM, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	vm, err := s.VMs().Named(name)
	if err == nil && vm.Identity != identity {
		return nil, fmt.Errorf("the cache has a different VM named %s; give this one another name", name)
	}
	return vm, err
}

// AddVM stores the runtime image in the folder home.
func (c *Cache) AddVM(ctx context.Context, name, identity, home string) (vm *VM, err error) {
	err = c.update(ctx, func(t *tx) (err error) {
		if vm, err = t.VMFor(name, identity); !errors.Is(err, ErrNotFound) {
			return err
		}
		vm = &VM{Object: t.newObject(name), Identity: identity, Tree: t.newID()}
		var root treeBuilder
		err = fs.WalkDir(os.DirFS(home), ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			e, err := t.putImageEntry(filepath.Join(home, name), d)
			e.Modified = vm.Created
			root.insert(name, e)
			vm.Size += e.Size
			return err
		})
		if err != nil {
			return err
		}
		tree, err := root.build()
		if err == nil {
			treeLayout.store(t, vm.Tree, tree)
			t.VMs().put(t, vm.Object, vm)
		}
		return err
	})
	return vm, err
}

func (t *tx) putImageEntry(path string, d fs.DirEntry) (Entry, error) {
	info, err := d.Info()
	if err != nil || d.IsDir() {
		return Entry{Kind: Folder}, err
	}
	if d.Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		if err != nil {
			return Entry{}, err
		}
		content, err := t.putBytes([]byte(target))
		return Entry{Kind: Link, Ref: content.Blob, Size: content.Size}, err
	}
	kind := File
	if info.Mode()&0o100 != 0 {
		kind = Program
	}
	content, err := t.putFile(path)
	return Entry{Kind: kind, Ref: content.Blob, Size: content.Size}, err
}
