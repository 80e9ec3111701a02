package fs

import (
	"encoding/binary"
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"classfs/fs/view"
)

// notify sends the kernel a notification, whose struct must match the code. ENOENT means that the kernel does
// not know the node.
func (k *kernelConn) notify(code int32, notice any, tail []byte) error {
	body, err := binary.Append(nil, binary.NativeEndian, notice)
	if err != nil {
		return err
	}
	return k.send(fuse.OutHeader{Status: -code}, body, tail)
}

// forget makes the kernel drop a name, and everything below it that no process holds. It waits for the requests
// in progress in that folder.
func (k *kernelConn) forget(folder view.ID, name string) {
	notice := fuse.NotifyInvalEntryOut{Parent: uint64(folder), NameLen: uint32(len(name))}
	_ = k.notify(fuse.NOTIFY_INVAL_ENTRY, notice, []byte(name+"\x00")) // The kernel may never have known the name.
}

// knows reports whether the kernel still has a node. As a side effect, the kernel drops the node's attributes.
func (k *kernelConn) knows(id view.ID) bool {
	return !errors.Is(k.notify(fuse.NOTIFY_INVAL_INODE, fuse.NotifyInvalInodeOut{Ino: uint64(id), Off: -1}, nil), unix.ENOENT)
}

// store puts the whole content of a file into the page cache.
func (k *kernelConn) store(id view.ID, content []byte) error {
	return k.notify(fuse.NOTIFY_STORE_CACHE, fuse.NotifyStoreOut{Nodeid: uint64(id), Size: uint32(len(content))}, content)
}
