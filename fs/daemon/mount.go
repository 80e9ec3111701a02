// Package daemon mounts a cache and keeps it served.
//
// A JVM whose FUSE connection is gone dies at its next page fault, so two processes hold the connection. The
// server answers requests, and the watchdog only waits. When either dies, the other starts a new one.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/mountinfo"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/procs"
	"classfs/fs/systemd"
)

// Options say how to mount.
type Options struct {
	// AllowOther opens the mount to all users whom the cache file's mode lets read.
	AllowOther bool
	// NoExec keeps programs on the mount, such as bundled VMs, from being run.
	NoExec bool
	// Foreground, if not nil, makes the calling process the watchdog, and receives the server's log. Under
	// systemd, Mount then also reports readiness and keeps the mount across restarts.
	Foreground io.Writer
	Settings
}

// pingTimeout is how long a live server may take to answer a ping.
const pingTimeout = 2 * time.Second

// Mount serves c at dir and returns once the mount is ready. In the foreground it returns only after the
// unmount, which it attempts when ctx ends. If c is served there already, Mount replaces the server, which is
// how classfs is upgraded.
func Mount(ctx context.Context, c *cache.Cache, dir string, options Options) error {
	dir, err := mountPoint(dir)
	if err != nil {
		return err
	}
	kept, err := restoreConnection(c.Path(), dir, options)
	if err != nil {
		return err
	}
	if kept != nil {
		// If this fails the mount stays, and its readers wait for the next start.
		return daemon{*kept, c.Path(), options.Settings}.runInForeground(ctx, options.Foreground)
	}
	if m, ok := mountAt(dir); ok {
		switch err := m.Ping(pingTimeout); {
		case isDead(err):
			if err := unmountLazily(dir); err != nil {
				return err
			}
		case m.Cache != c.Path() || options.Foreground != nil:
			return fmt.Errorf("%s: %s is mounted here already", dir, m.Cache)
		case options.AllowOther && !allowsOthers(dir):
			return fmt.Errorf("%s: mounted already, without --allow-other; unmount it first", dir)
		default:
			return replaceServer(m, options.Settings)
		}
	}
	return mountNew(ctx, c.Path(), dir, options)
}

func mountNew(ctx context.Context, cachePath, dir string, options Options) error {
	if err := errors.Join(prepareMountPoint(dir, cachePath), checkAddress(options.Metrics)); err != nil {
		return err
	}
	conn, err := connect(cachePath, dir, options)
	if err != nil {
		return err
	}
	defer conn.Device.Close()
	d := daemon{conn, cachePath, options.Settings}
	if options.Foreground == nil {
		err = d.startInBackground()
	} else if err = storeConnection(conn); err == nil {
		err = d.runInForeground(ctx, options.Foreground)
	}
	// Under systemd, a mount that is in use stays for the next start.
	if err != nil && !unmounted(conn.Device, 0) && (!systemd.Supervised() || checkUnused(dir) == nil) {
		_ = unmountLazily(dir) // The first error says more.
	}
	return err
}

// checkAddress reports a bad metrics address to the user. A server could only log it.
func checkAddress(metrics string) error {
	if metrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", metrics)
	if err != nil {
		return fmt.Errorf("metrics: %w", err)
	}
	return listener.Close()
}

// isDead reports whether a ping found that nobody holds the connection.
func isDead(ping error) bool {
	return errors.Is(ping, syscall.ENOTCONN) || errors.Is(ping, syscall.ECONNABORTED)
}

// mountPoint returns dir as the kernel's mount table spells it. It never looks inside a mount, whose server may
// be dead or frozen.
func mountPoint(dir string) (string, error) {
	path := cache.Absolute(dir)
	for range 40 {
		parent, err := filepath.EvalSymlinks(filepath.Dir(path))
		if errors.Is(err, os.ErrNotExist) {
			return path, nil
		}
		if err != nil {
			return "", cache.WithPath(dir, err)
		}
		path = filepath.Join(parent, filepath.Base(path))
		target, _ := os.Readlink(path)
		if target == "" {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			target = parent + "/" + target
		}
		path = cache.Absolute(target)
	}
	return "", cache.WithPath(dir, syscall.ELOOP)
}

func mountAt(dir string) (mounts.Mount, bool) {
	all, _ := mounts.All()
	i := slices.IndexFunc(all, func(m mounts.Mount) bool { return m.Dir == dir })
	if i < 0 {
		return mounts.Mount{}, false
	}
	return all[i], true
}

func allowsOthers(dir string) bool {
	rows, _ := mountinfo.GetMounts(mountinfo.SingleEntryFilter(dir))
	return len(rows) == 1 && slices.Contains(strings.Split(rows[0].VFSOptions, ","), "allow_other")
}

// prepareMountPoint makes sure that dir can be a mount point.
func prepareMountPoint(dir, cachePath string) error {
	switch {
	case strings.ContainsAny(dir, ":!\n"):
		return fmt.Errorf("%s: java cannot take a class path that holds ':', '!' or a line break", dir)
	case strings.HasPrefix(cachePath, dir+"/"):
		return fmt.Errorf("%s: the mount would hide the cache, which lies in this folder", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return cache.WithPath(dir, err)
	}
	return nil
}

// replaceServer kills the server of m, so that its watchdog starts another from the binary now installed.
func replaceServer(m mounts.Mount, asked Settings) error {
	for _, p := range procs.All() {
		if len(p.Args) > 4 && slices.Equal(p.Args[1:5], []string{Command, string(server), m.Cache, m.Dir}) {
			if asked.conflicts(p) {
				return fmt.Errorf("%s: mounted already, with other --metrics or --log-format; unmount it first", m.Dir)
			}
			if err := syscall.Kill(p.PID, syscall.SIGKILL); err != nil {
				return fmt.Errorf("%s: replacing its server, %s: %w", m.Dir, p, err)
			}
		}
	}
	if err := m.Ping(10 * pingTimeout); err != nil { // The new server has to start first.
		return cache.WithPath(m.Dir, err)
	}
	return nil
}
