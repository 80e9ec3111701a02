package view

import "classfs/cache"

func (v View) vm(vm *cache.VM) Node { return v.vmImage(vm).root(vm.Name) }

func (v View) vmImage(vm *cache.VM) listing {
	return listing{
		View: v, mtime: vm.Created,
		id:   func(position int) ID { return v.id(kindVM, vm.ID, position) },
		tree: func() (*cache.Tree, error) { return v.ReadView.Tree(vm.Tree) },
	}
}
