// Package host reports the processors and memory that a JVM started by this
// process would see.
package host

import (
	"io/fs"
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Limits holds the figures from which HotSpot chooses its collector and the
// size of its heap. Memory is in bytes.
type Limits struct {
	// CPUs and Memory are the lowest that the host, our cgroup and its
	// ancestors allow.
	CPUs   int
	Memory uint64
	// InnermostMemory leaves the ancestors out, as older JDKs do.
	InnermostMemory uint64
	// HostCPUs and HostMemory leave all cgroups out, as
	// -XX:-UseContainerSupport does. The affinity mask still counts.
	HostCPUs   int
	HostMemory uint64
}

// Read returns the limits of this process. What cannot be read is no limit.
func Read() Limits {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                                                                     // fails only on a bad pointer
	return readLimits(os.DirFS("/"), runtime.NumCPU(), uint64(info.Unit)*uint64(info.Totalram)) //nolint:unconvert // 32 bits wide on some platforms
}

func readLimits(root fs.FS, cpus int, memory uint64) Limits {
	l := Limits{CPUs: cpus, Memory: memory, InnermostMemory: memory, HostCPUs: cpus, HostMemory: memory}
	membership := readText(root, "proc/self/cgroup")
	for group := range lineage(root, membership, "cpu") {
		if quota, ok := group.cpus(); ok {
			l.CPUs = min(l.CPUs, quota)
		}
	}
	own := true
	for group := range lineage(root, membership, "memory") {
		if limit, ok := group.memoryLimit(); ok {
			l.Memory = min(l.Memory, limit)
			if own {
				l.InnermostMemory, own = l.Memory, false
			}
			if group.v1 { // Its limit includes those of its ancestors, whose statistics are slow to read.
				break
			}
		}
	}
	return l
}

// FreeMemory returns how many more bytes this process can use before its cgroup, an
// ancestor or the host runs out. Page cache counts as free.
func FreeMemory() uint64 { return readRoom(os.DirFS("/")) }

func readRoom(root fs.FS) uint64 {
	room := uint64(math.MaxUint64)
	if kib, ok := field(readText(root, "proc/meminfo"), "MemAvailable:"); ok {
		room = kib << 10
	}
	for group := range lineage(root, readText(root, "proc/self/cgroup"), "memory") {
		if limit, ok := group.memoryLimit(); ok {
			room = min(room, limit-min(limit, group.memoryHeld()))
		}
	}
	return room
}

// SpareThreads returns how many more threads this process's cgroup and its
// ancestors allow, or the most that its user may have if that is less.
func SpareThreads() uint64 {
	limit := unix.Rlimit{Cur: math.MaxUint64}
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit) // fails only on a bad pointer
	return min(limit.Cur, readSpareThreads(os.DirFS("/")))
}

func readSpareThreads(root fs.FS) uint64 {
	spare := uint64(math.MaxUint64)
	for group := range lineage(root, readText(root, "proc/self/cgroup"), "pids") {
		if limit, ok := number(group.read("pids.max")); ok {
			used, _ := number(group.read("pids.current"))
			spare = min(spare, limit-min(limit, used))
		}
	}
	return spare
}
