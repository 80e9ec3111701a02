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
	"classfs/vmshim/host"
	"classfs/vmshim/queue"
)

// patience is the longest that a launch waits for any other process.
const patience = 200 * time.Millisecond

// A site is a cache as a launch finds it.
type site struct {
	path     string
	cache    *cache.Cache // nil if it has yet to be made
	snapshot *cache.ReadView
	sidecar  sidecar.Dir
	mount    string // where it is served, if it is and may be used
	writable bool
	gate     io.Closer
}

// root returns the folder below which JVMs find the site's files.
func (s *site) root() string {
	if s.mount != "" {
		return s.mount
	}
	return s.sidecar.Path()
}

func (s *site) queue() queue.Queue { return queue.Queue{Sidecar: s.sidecar} }

// checkRoom reports a cache that is too full for n more bytes.
func (s *site) checkRoom(n int64) error {
	if s.cache == nil {
		return nil
	}
	return s.cache.CheckRoom(n)
}

// checkMemory refuses n more bytes where the cache lies in memory, as on a tmpfs,
// and they would take more than a small share of what the application may use.
func (s *site) checkMemory(n int64) error {
	var st unix.Statfs_t
	if unix.Statfs(filepath.Dir(s.path), &st) == nil && st.Type == unix.TMPFS_MAGIC && uint64(n) > host.Room()/8 {
		return Reason{Code: "full", Why: "The cache lies in memory, and its files would take what the application may need.", Fix: "Move the cache to a disk."}
	}
	return nil
}

// canLog reports whether the disk and ulimit -f leave room for a JVM's log. Unlike a
// class list, one that cannot be written makes the JVM complain.
func (s *site) canLog() bool {
	const room = 64 << 20
	var st unix.Statfs_t
	var fileSize unix.Rlimit
	return (unix.Getrlimit(unix.RLIMIT_FSIZE, &fileSize) != nil || fileSize.Cur >= room) &&
		(unix.Statfs(filepath.Dir(s.path), &st) != nil || st.Bavail*uint64(st.Bsize) >= room)
}

// openSites opens the user's cache and the base below it. It returns why the
// user's cannot be used; a base that cannot is passed over.
func (p *planner) openSites() error {
	if p.Off {
		return Reason{Code: "off", Why: "Sharing is turned off for this command."}
	}
	path, err := cache.Locate(p.Cache)
	if err != nil {
		err = Reason{"cache", fmt.Sprintf("There is %v.", err), "", err}
	} else if p.own, err = p.openSite(path, !p.ReadOnly); err == nil {
		p.sites = append(p.sites, p.own)
	}
	p.baseErr = p.openBase()
	return err
}

func (p *planner) openBase() error {
	path := cache.BasePath()
	if path == "" || p.own != nil && p.own.path == resolve(cache.Absolute(path)) {
		return nil
	}
	base, err := p.openSite(path, false)
	if err != nil {
		return err
	}
	if base.cache == nil {
		return fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	p.sites = append(p.sites, base)
	return nil
}

// leave lets collections run again, if no exec has done so.
func (p *planner) leave() {
	for _, s := range p.sites {
		if s.gate != nil {
			_ = s.gate.Close() // it was only locked
		}
	}
}

func (p *planner) openSite(path string, mayWrite bool) (*site, error) {
	s := &site{path: resolve(cache.Absolute(path)), snapshot: cache.Empty()}
	if err := checkTrust(s.path); err != nil {
		return nil, err
	}
	if strings.ContainsAny(s.path, ":!") {
		return nil, Reason{Code: "cache", Why: "The cache's path holds ':' or '!', which java would misread.", Fix: "Move the cache."}
	}
	var err error
	if p.launching && mayWrite {
		s.cache, _, err = maintenance.Create(s.path)
	} else if s.cache, err = cache.Open(s.path); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.EROFS):
		return nil, Reason{"read-only", fmt.Sprintf("The cache cannot be opened or made: %v.", err), readOnlyFix, err}
	case err != nil:
		return nil, err
	}
	s.sidecar, s.writable = sidecar.Of(s.path), mayWrite && canWrite(s.path) && canWrite(cache.SidecarPath(s.path))
	if s.cache == nil {
		return s, nil
	}
	if _, err := os.Stat(s.sidecar.Path()); p.launching && (s.writable || err == nil) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if s.gate, err = s.sidecar.LockShared(ctx); errors.Is(err, cache.ErrBusy) {
			_ = s.sidecar.Count(string(Fallback) + ".busy") // the caller gets no site to count in
			return nil, cache.WithPath(s.path, err)
		}
	}
	// Again, now that all exists: another user may have been quicker to make it.
	if err := checkTrust(s.path); err != nil {
		return nil, err
	}
	if s.snapshot, err = s.cache.ReadView(); err != nil {
		return nil, err
	}
	if !p.noMount && os.Getenv("CLASSFS_MOUNT") != "off" {
		s.mount = liveMount(s.path)
	}
	return s, nil
}

func checkTrust(path string) error {
	if err := sidecar.CheckTrust(path); err != nil {
		return Reason{"untrusted", fmt.Sprintf("The cache is not safe to run code from: %v.", err),
			"Keep the cache where only you and root can write, or share it on purpose with classfs share.", err}
	}
	return nil
}

const readOnlyFix = "Point CLASSFS_CACHE at a place that you can write, or fill this cache beforehand with classfs train."

func liveMount(path string) string {
	for _, m := range mounts.Of(path) {
		err := m.Ping(patience)
		if err == nil {
			return m.Dir
		}
		if errors.Is(err, mounts.ErrSilent) { // one wait is all that a launch can afford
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
