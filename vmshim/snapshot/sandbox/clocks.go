package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func readClock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // Both of our clocks exist on every kernel.
	return time.Duration(now.Nano())
}

// setClocks has this goroutine's children start with these clocks, in a new time namespace.
// CRIU does that only for root. Without it every timer would jump, or after a reboot stall.
func setClocks(monotonic, boottime time.Duration) error {
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWTIME); err != nil {
		return os.NewSyscallError("making a time namespace", err)
	}
	// Offsets count from the host's clocks, and we may be in such a namespace already.
	path := fmt.Sprintf("/proc/%d/timens_offsets", unix.Gettid())
	inherited, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	shifts := map[string]time.Duration{"monotonic": monotonic - readClock(unix.CLOCK_MONOTONIC), "boottime": boottime - readClock(unix.CLOCK_BOOTTIME)}
	var offsets []byte
	for line := range strings.Lines(string(inherited)) {
		var clock string
		var old unix.Timespec
		if _, err := fmt.Sscan(line, &clock, &old.Sec, &old.Nsec); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		offset := unix.NsecToTimespec(old.Nano() + int64(shifts[clock]))
		offsets = fmt.Appendln(offsets, clock, offset.Sec, offset.Nsec)
	}
	return os.WriteFile(path, offsets, 0)
}
