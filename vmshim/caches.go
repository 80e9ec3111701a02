package vmshim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/mounts"
	"classfs/cache/sidecar"
	"classfs/vmshim/plan"
	"classfs/vmshim/queue"
)

// maxWait is the longest that a launch waits for any other process.
const maxWait = 200 * time.Millisecond

// An openCache is a cache that a launch has opened.
type openCache struct {
	facts plan.Cache
	cache *cache.Cache // It is nil if the cache has yet to be made.
	view  *cache.ReadView
	lock  io.Closer
}

func (c *openCache) queue() queue.Queue { return queue.Queue{Sidecar: c.facts.Sidecar} }

// openCaches opens the user's cache and the base below it.
func (in *Inspection) openCaches(launching bool) {
	f := in.Facts
	in.own, in.base, f.OwnErr, f.BaseErr = openBoth(in.request, launching)
	for _, c := range in.caches() {
		c.facts.Contents = contents{c.view, c.facts.Sidecar, c, in}
	}
	if in.own != nil {
		f.Own = &in.own.facts
	}
	if in.base != nil {
		f.Base = &in.base.facts
	}
}

func openBoth(req Request, launching bool) (own, base *openCache, ownErr, baseErr error) {
	if req.Off {
		return nil, nil, plan.Off.Because("Sharing is turned off for this command."), nil
	}
	env := cache.Env(req.Env.Get)
	resolve := func(path string) string { return cache.Resolve(cache.Absolute(req.Env.Path(path))) }
	if path, err := env.Locate(req.Cache); err != nil {
		ownErr = plan.Unusable.Because("There is %w.", err).WithFix("")
	} else {
		own, ownErr = open(resolve(path), req, launching)
	}
	path := env.BasePath()
	if path == "" || own != nil && own.facts.Path == resolve(path) {
		return own, nil, ownErr, nil
	}
	req.ReadOnly = true
	if base, baseErr = open(resolve(path), req, launching); baseErr == nil && base.cache == nil {
		base, baseErr = nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return own, base, ownErr, baseErr
}

func open(path string, req Request, launching bool) (c *openCache, err error) {
	if err := CheckTrust(path); err != nil {
		return nil, err
	}
	if strings.ContainsAny(path, ":!") {
		return nil, plan.Unusable.Because("The cache's path holds ':' or '!', which java would misread.").WithFix("Move the cache.")
	}
	c = &openCache{view: cache.Empty()}
	if launching && !req.ReadOnly {
		c.cache, _, err = maintenance.Create(path)
	} else if c.cache, err = cache.Open(path); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.EROFS):
		return nil, plan.ReadOnly.Because("The cache cannot be opened or made: %w.", err)
	case err != nil:
		return nil, err
	}
	dir := sidecar.Of(path)
	c.facts = plan.Cache{Path: path, Sidecar: dir, Writable: !req.ReadOnly && canWrite(path) && canWrite(dir.Path())}
	if c.cache == nil {
		return c, nil
	}
	if launching {
		if err := c.holdOffCollections(); err != nil {
			return nil, err
		}
	}
	if c.view, err = c.cache.ReadView(); err != nil {
		return nil, err
	}
	if !req.NoMount && req.Env.Get("CLASSFS_MOUNT") != "off" {
		c.facts.Mount = LiveMount(path)
	}
	return c, nil
}

func (c *openCache) holdOffCollections() error {
	dir := c.facts.Sidecar
	if _, err := os.Stat(dir.Path()); c.facts.Writable || err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), maxWait)
		defer cancel()
		if c.lock, err = dir.LockShared(ctx); errors.Is(err, cache.ErrBusy) {
			_ = dir.Count(counterName(plan.Fallback, plan.Busy)) // The caller gets no cache to count in.
			return cache.WithPath(c.facts.Path, err)
		}
	}
	// Now all exists, and another user may have been quicker to make it.
	return CheckTrust(c.facts.Path)
}

// CheckTrust returns a [plan.Reason] if somebody else could have written the cache at path.
func CheckTrust(path string) error {
	if err := sidecar.CheckTrust(path); err != nil {
		return plan.Untrusted.Because("The cache is not safe to run code from: %w.", err)
	}
	return nil
}

// LiveMount returns where a server that answers has the cache at path mounted, or "".
func LiveMount(path string) string {
	for _, m := range mounts.Of(path) {
		err := m.Ping(maxWait)
		if err == nil {
			return m.Dir
		}
		if errors.Is(err, mounts.ErrNoAnswer) { // One wait is all that a launch can afford.
			break
		}
	}
	return ""
}

// canWrite reports whether path can be written, or made.
func canWrite(path string) bool {
	err := unix.Access(path, unix.W_OK)
	return err == nil || errors.Is(err, unix.ENOENT) && canWrite(filepath.Dir(path))
}

// canLog reports whether the disk and ulimit -f leave room for a JVM's log. Unlike a
// class list, a log that cannot be written makes the JVM complain.
func (c *openCache) canLog() bool {
	const room = 64 << 20
	var st unix.Statfs_t
	var fileSize unix.Rlimit
	return (unix.Getrlimit(unix.RLIMIT_FSIZE, &fileSize) != nil || fileSize.Cur >= room) &&
		(unix.Statfs(filepath.Dir(c.facts.Path), &st) != nil || st.Bavail*uint64(st.Bsize) >= room)
}
