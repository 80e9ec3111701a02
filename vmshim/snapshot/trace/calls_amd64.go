package trace

import "golang.org/x/sys/unix"

// oldCallOf knows the calls that take no descriptor.
func oldCallOf(number uint64) call {
	switch number {
	case unix.SYS_OPEN:
		return call{opens, 0}
	case unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS:
		return call{probes, 0}
	case unix.SYS_READLINK:
		return call{readsLink, 0}
	case unix.SYS_MKDIR:
		return call{makes, 0}
	case unix.SYS_UNLINK, unix.SYS_RMDIR:
		return call{changes, 0}
	case unix.SYS_RENAME:
		return call{renames, 1}
	}
	return call{}
}
