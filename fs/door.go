package fs

import (
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// doorTimeout is how long a change of access takes to reach the kernel. With
// none, each path would cost a request on a mount that lets others in.
const doorTimeout = time.Second

// A door gives the root folder the owner, group and mode of the cache file. All
// below it is open, so the kernel lets in just those who may read that file.
type door struct {
	mu   sync.Mutex
	file *syscall.Stat_t // as last seen: deleting it must not lock running JVMs out
}

func (d *door) follow(cachePath string, root *fuse.Attr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if st := new(syscall.Stat_t); syscall.Stat(cachePath, st) == nil {
		d.file = st
	}
	root.Mode = syscall.S_IFDIR | 0o700
	if d.file != nil {
		readers := d.file.Mode & 0o044
		root.Mode |= readers | readers>>2
		root.Owner = fuse.Owner{Uid: d.file.Uid, Gid: d.file.Gid}
	}
}
