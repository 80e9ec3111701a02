package daemon

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"classfs/cache/mounts"
	"classfs/fs"
	"classfs/fs/systemd"
)

// Under systemd there is a third holder of the connection, which outlives a
// restart and the death of both processes: the service's descriptor store. The
// descriptor's name there says all else that the next start needs:
//
//	DEVICE.GREETING   the number that the mount's files have; the greeting in base64

// deposit leaves conn with the service manager, if there is one.
func deposit(conn fs.Connection) error {
	m, _ := mountAt(conn.Dir)
	return systemd.Store(fmt.Sprintf("%d.%s", m.Device, base64.StdEncoding.EncodeToString(conn.Greeting)), conn.Device)
}

// reclaim returns the connection that an earlier start deposited, or nil if
// there is none or it is not as wanted now, which ends that mount.
func reclaim(cachePath, dir string, options Options) (*fs.Connection, error) {
	device := systemd.Stored()
	if device == nil || options.Foreground == nil {
		return nil, nil
	}
	number, encoded, _ := strings.Cut(device.Name(), ".")
	greeting, _ := base64.StdEncoding.DecodeString(encoded) // another's descriptor matches no mount
	all, err := mounts.All()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(m mounts.Mount) bool { return strconv.FormatUint(m.Device, 10) != number })
	if len(all) > 0 && !unmounted(device, 0) {
		old := all[0] // any others are bind mounts of it
		if old.Dir == dir && old.Cache == cachePath && allowsOthers(dir) == options.AllowOther {
			return &fs.Connection{Device: device, Dir: dir, Greeting: greeting}, nil
		}
		if err := checkUnused(old.Dir); err != nil {
			return nil, fmt.Errorf("%w, so a restart cannot change its cache, folder or --allow-other", err)
		}
		if err := detach(old.Dir); err != nil {
			return nil, err
		}
	}
	return nil, errors.Join(systemd.Notify("FDSTOREREMOVE=1", "FDNAME="+device.Name()), device.Close())
}
