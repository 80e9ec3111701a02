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

// Under systemd, the service's descriptor store also holds the connection, which thus
// survives a restart and the death of both processes. The descriptor's name there holds
// everything else that the next start needs:
//
//	DEVICE.INIT   the mount's device number; the INIT request in base64

// storeConnection puts conn in systemd's descriptor store, if there is one.
func storeConnection(conn fs.Connection) error {
	m, _ := mountAt(conn.Dir)
	return systemd.Store(fmt.Sprintf("%d.%s", m.Device, base64.StdEncoding.EncodeToString(conn.InitRequest)), conn.Device)
}

// restoreConnection returns the connection that an earlier start stored, or nil if there is none. If the stored
// mount has another cache, folder or options, it unmounts that and returns nil.
func restoreConnection(cachePath, dir string, options Options) (*fs.Connection, error) {
	device := systemd.Stored()
	if device == nil || options.Foreground == nil {
		return nil, nil
	}
	number, encoded, _ := strings.Cut(device.Name(), ".")
	initRequest, _ := base64.StdEncoding.DecodeString(encoded) // A foreign descriptor's name matches no mount below.
	all, err := mounts.All()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(m mounts.Mount) bool { return strconv.FormatUint(m.Device, 10) != number })
	if len(all) > 0 && !unmounted(device, 0) {
		old := all[0] // Any others are bind mounts of it.
		if old.Dir == dir && old.Cache == cachePath && allowsOthers(dir) == options.AllowOther {
			return &fs.Connection{Device: device, Dir: dir, InitRequest: initRequest}, nil
		}
		if err := checkUnused(old.Dir); err != nil {
			return nil, fmt.Errorf("%w, so a restart cannot change its cache, folder or --allow-other", err)
		}
		if err := unmountLazily(old.Dir); err != nil {
			return nil, err
		}
	}
	return nil, errors.Join(systemd.Notify("FDSTOREREMOVE=1", "FDNAME="+device.Name()), device.Close())
}
