// Package mounts finds where caches are mounted. It asks the kernel, whose table
// is right in every mount namespace and needs no clean-up after a crash.
package mounts

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Subtype follows "fuse." in the type of a mounted cache.
const Subtype = "classfs"

// A Mount is a cache being served.
type Mount struct {
	Dir   string
	Cache string // Cache is the path of the cache file.
	Owner int    // Owner is the user who mounted it.
	// Device is the number that files on the mount have.
	Device uint64
}

// All returns the mounted caches, but not those that other mounts hide.
func All() ([]Mount, error) {
	table, err := mountinfo.GetMounts(nil)
	var all []Mount
	for _, row := range table {
		all = slices.DeleteFunc(all, func(m Mount) bool { return m.Dir == row.Mountpoint })
		if row.FSType != "fuse."+Subtype || row.Root != "/" {
			continue
		}
		m := Mount{Dir: row.Mountpoint, Cache: row.Source, Owner: -1, Device: unix.Mkdev(uint32(row.Major), uint32(row.Minor))}
		for option := range strings.SplitSeq(row.VFSOptions, ",") {
			if uid, ok := strings.CutPrefix(option, "user_id="); ok {
				m.Owner, _ = strconv.Atoi(uid)
			}
		}
		all = append(all, m)
	}
	return all, err
}

// Of returns the mounts of the cache at path that this user can trust: any user
// can mount anything under any name.
func Of(cachePath string) []Mount {
	all, _ := All() // Without /proc, no mounts are known.
	return slices.DeleteFunc(all, func(m Mount) bool {
		return m.Cache != cachePath || m.Owner != 0 && m.Owner != os.Geteuid()
	})
}

// ErrNoAnswer reports a server that does not answer.
var ErrNoAnswer = errors.New("its server does not answer")

// Ping makes the server read the cache's latest commit, and fails if it does not answer in time.
func (m Mount) Ping(timeout time.Duration) error {
	answer := make(chan error, 1)
	go func() {
		var st unix.Statfs_t // Statfs is the one request that the kernel never answers itself.
		err := unix.Statfs(m.Dir, &st)
		for errors.Is(err, unix.EINTR) {
			err = unix.Statfs(m.Dir, &st)
		}
		if err == nil && st.Bsize == 0 { // The kernel returns zeros to a user who may not use the mount.
			err = unix.EACCES
		}
		answer <- err
	}()
	select {
	case err := <-answer:
		return err
	case <-time.After(timeout):
		return ErrNoAnswer
	}
}
