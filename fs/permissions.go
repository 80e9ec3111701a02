package fs

import (
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// rootTimeout is how long the kernel may cache the root's permissions. Without caching, each path look-up would
// cost a request on a mount that is open to other users.
const rootTimeout = time.Second

// rootPermissions gives the root folder the owner, group and mode of the cache file. Everything below it is
// world-readable, so the kernel admits exactly the users who may read that file.
type rootPermissions struct {
	mu   sync.Mutex
	file *syscall.Stat_t // The last result is kept, so that deleting the file does not lock JVMs out.
}

func (p *rootPermissions) apply(cachePath string, root *fuse.Attr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if st := new(syscall.Stat_t); syscall.Stat(cachePath, st) == nil {
		p.file = st
	}
	root.Mode = syscall.S_IFDIR | 0o700
	if p.file != nil {
		readers := p.file.Mode & 0o044
		root.Mode |= readers | readers>>2
		root.Owner = fuse.Owner{Uid: p.file.Uid, Gid: p.file.Gid}
	}
}
