package host

import (
	"math"
	"testing"
	"testing/fstest"
)

const gib = 1 << 30

// tree makes a root folder from a process's membership and its cgroups' files.
func tree(membership string, files map[string]string) fstest.MapFS {
	root := fstest.MapFS{
		"proc/self/cgroup": {Data: []byte(membership)},
		"proc/meminfo":     {Data: []byte("MemTotal: 67108864 kB\nMemAvailable:    8388608 kB\n")},
	}
	for name, text := range files {
		root[cgroupMount+"/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func TestLimitsAndRoom(t *testing.T) {
	for name, tc := range map[string]struct {
		root              fstest.MapFS
		cpus              int
		memory, own, room uint64
	}{
		"nothing to read": {fstest.MapFS{}, 8, 64 * gib, 64 * gib, math.MaxUint64},
		"v2 without limits": {tree("0::/a\n", map[string]string{
			"a/cpu.max": "max 100000", "a/memory.max": "max", "a/memory.current": "4096",
		}), 8, 64 * gib, 64 * gib, 8 * gib},
		"v2 container": {tree("0::/\n", map[string]string{
			"cpu.max": "150000 100000", "memory.max": "1073741824", "memory.current": "1073741824",
			"memory.stat": "file 900\ninactive_file 300\nactive_file 200",
		}), 2, gib, gib, 500},
		"v2 limits on an ancestor": {tree("0::/a:b/c d\n", map[string]string{
			"a:b/c d/cpu.max": "max 100000", "a:b/c d/memory.max": "max",
			"a:b/cpu.max": "50000 100000", "a:b/memory.max": "2147483648", "a:b/memory.current": "1073741824",
		}), 1, 2 * gib, 64 * gib, gib},
		"v2 over its limit": {tree("0::/\n", map[string]string{
			"memory.max": "1073741824", "memory.current": "1073745920",
		}), 8, gib, gib, 0},
		"v1 without limits": {tree("4:memory:/a\n1:cpu:/\n0::/\n", map[string]string{
			"cpu/cpu.cfs_quota_us": "-1", "memory/a/memory.limit_in_bytes": "9223372036854771712",
		}), 8, 64 * gib, 64 * gib, 8 * gib},
		"v1 limit that is only inherited": {tree("4:memory:/ecs/task/1\n", map[string]string{
			"memory/memory.limit_in_bytes": "9223372036854771712", "memory/memory.stat": "hierarchical_memory_limit 1073741824",
		}), 8, gib, gib, gib},
		"v1 container without a namespace": {tree("0::/x\n5:cpuset:/y\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n", map[string]string{
			"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000",
			"memory/memory.limit_in_bytes": "2147483648", "memory/memory.usage_in_bytes": "2147483648",
			"memory/memory.stat": "inactive_file 1\ntotal_inactive_file 1073741824",
		}), 3, 2 * gib, 2 * gib, gib},
	} {
		t.Run(name, func(t *testing.T) {
			want := Limits{CPUs: tc.cpus, Memory: tc.memory, InnermostMemory: tc.own, HostCPUs: 8, HostMemory: 64 * gib}
			if got := readLimits(tc.root, 8, 64*gib); got != want {
				t.Errorf("limits = %+v, want %+v", got, want)
			}
			if got := readRoom(tc.root); got != tc.room {
				t.Errorf("room = %d, want %d", got, tc.room)
			}
		})
	}
}

func TestRoomIsWithinThisMachinesMemory(t *testing.T) {
	if room, limits := FreeMemory(), Read(); room == 0 || room > limits.Memory {
		t.Errorf("room %d with %+v", room, limits)
	}
}

func FuzzLimits(f *testing.F) {
	f.Add("0::/\n", "150000 100000", "1024")
	f.Add("1:cpu,memory:/../x\n", "18446744073709551615 1", "max")
	f.Fuzz(func(t *testing.T, membership, cpu, memory string) {
		l := readLimits(tree(membership, map[string]string{"cpu.max": cpu, "memory.max": memory}), 8, gib)
		if l.CPUs < 1 || l.CPUs > 8 || l.Memory > l.InnermostMemory || l.InnermostMemory > gib {
			t.Errorf("limits = %+v", l)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for b.Loop() {
		Read()
	}
}

func TestSpareThreads(t *testing.T) {
	root := tree("0::/a/b\n", map[string]string{"a/b/pids.max": "max", "a/pids.max": "64", "a/pids.current": "20"})
	if got := readSpareThreads(root); got != 44 {
		t.Errorf("got %d", got)
	}
}
