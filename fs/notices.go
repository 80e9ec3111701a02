package fs

import (
	"encoding/binary"
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"classfs/fs/view"
)

// notify tells the kernel something unasked. The notice is the struct that goes
// with the code, and ENOENT means that the kernel does not know the node.
func (k *kernel) notify(code int32, notice any, tail []byte) error {
	body, err := binary.Append(nil, binary.NativeEndian, notice)
	if err != nil {
		return err
	}
	return k.send(fuse.OutHeader{Status: -code}, body, tail)
}

// forget has the kernel forget a name, and all below it that no process holds.
// It waits for the requests under way in that folder.
func (k *kernel) forget(folder view.ID, name string) {
	notice := fuse.NotifyInvalEntryOut{Parent: uint64(folder), NameLen: uint32(len(name))}
	_ = k.notify(fuse.NOTIFY_INVAL_ENTRY, notice, []byte(name+"\x00")) // it may never have known it
}

// knows reports whether the kernel still has a node, whose attributes it then drops.
func (k *kernel) knows(id view.ID) bool {
	return !errors.Is(k.notify(fuse.NOTIFY_INVAL_INODE, fuse.NotifyInvalInodeOut{Ino: uint64(id), Off: -1}, nil), unix.ENOENT)
}

// store puts the whole content of a file into the page cache.
func (k *kernel) store(id view.ID, content []byte) error {
	return k.notify(fuse.NOTIFY_STORE_CACHE, fuse.NotifyStoreOut{Nodeid: uint64(id), Size: uint32(len(content))}, content)
}
