package sandbox

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"

	"classfs/cache/procs"
	"classfs/cache/snapstore"
)

// CRIU probes the kernel at each start, which takes longer than the rest of a restore. It keeps
// the result only on a tmpfs: /run for root, and else $XDG_RUNTIME_DIR. A container or a service
// has neither. So the snapshot store keeps the result, and CRIU finds it in its scratch folder.

const probeName = "criu.kdat"

// A storedProbe is the result for this boot of the machine.
type storedProbe struct {
	store snapstore.Store
	name  string
}

func probeIn(store snapstore.Store, unprivileged bool) storedProbe {
	p := storedProbe{store: store, name: probeName}
	if unprivileged {
		p.name = "unprivileged-" + probeName
	}
	return p
}

func (p storedProbe) load() []byte {
	if probe, current := bytes.CutPrefix(p.store.ReadFile(p.name), []byte(procs.BootID())); current {
		return probe
	}
	return nil
}

func (p storedProbe) save(probe []byte) {
	if len(probe) > 0 {
		_, _ = p.store.WriteFile(p.name, append([]byte(procs.BootID()), probe...)) // The cache may be read-only.
	}
}

// offerProbe shows CRIU an earlier result. The function that it returns must be called once CRIU has started.
func (s *session) offerProbe(probe []byte) (withdraw func() error) {
	const run = "/run"
	if len(probe) > 0 {
		_ = os.WriteFile(s.path(probeName), probe, 0o600) // CRIU checks it, and else probes.
	}
	var st unix.Statfs_t
	if s.options.GetUnprivileged() || unix.Statfs(run, &st) != nil || st.Type == unix.TMPFS_MAGIC ||
		unix.MoveMount(s.scratch, "", unix.AT_FDCWD, run, unix.MOVE_MOUNT_F_EMPTY_PATH) != nil {
		return func() error { return nil }
	}
	return func() error { return unix.Unmount(run, unix.MNT_DETACH) }
}
