package host

import (
	"io/fs"
	"iter"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupMount is where systemd and the container runtimes mount cgroups.
// Asking mountinfo would cost more than all the rest of Read.
const cgroupMount = "sys/fs/cgroup"

// A cgroup is one folder in the hierarchy of a controller.
type cgroup struct {
	root fs.FS
	dir  string
	v1   bool
}

// lineage yields our cgroup for a controller and then its ancestors, given the
// text of /proc/self/cgroup. Some may not exist: a container without a cgroup
// namespace is told its path on the host, but finds its own group at the top.
func lineage(root fs.FS, membership, controller string) iter.Seq[cgroup] {
	mount, own, v1 := cgroupMount, "", false
	for line := range strings.Lines(membership) {
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		if slices.Contains(strings.Split(controllers, ","), controller) {
			mount, own, v1 = path.Join(cgroupMount, controller), group, true
			break
		}
		if controllers == "" {
			own = group
		}
	}
	return func(yield func(cgroup) bool) {
		dir := path.Join("/", own)
		for yield(cgroup{root, path.Join(mount, dir), v1}) && dir != "/" {
			dir = path.Dir(dir)
		}
	}
}

// cpus returns the group's quota, rounded up to whole processors.
func (c cgroup) cpus() (int, bool) {
	var quotaText, periodText string
	if !c.v1 {
		quotaText, periodText, _ = strings.Cut(c.read("cpu.max"), " ")
	} else if quotaText = c.read("cpu.cfs_quota_us"); quotaText != "-1" {
		periodText = c.read("cpu.cfs_period_us")
	}
	quota, _ := number(quotaText)
	period, _ := number(periodText)
	if quota == 0 || period == 0 {
		return 0, false
	}
	return int(min((quota-1)/period+1, math.MaxInt32)), true
}

// memoryLimit returns false if the group does not account for memory.
func (c cgroup) memoryLimit() (uint64, bool) {
	if c.v1 {
		limit, ok := number(c.read("memory.limit_in_bytes"))
		// In a container, the ancestors that set this may be out of sight.
		if inherited, found := field(c.read("memory.stat"), "hierarchical_memory_limit"); found {
			limit = min(limit, inherited)
		}
		return limit, ok
	}
	limit := c.read("memory.max")
	if limit == "max" {
		return math.MaxUint64, true
	}
	return number(limit)
}

// memoryHeld returns what the group uses, less its page cache.
func (c cgroup) memoryHeld() uint64 {
	usageFile, prefix := "memory.current", ""
	if c.v1 {
		usageFile, prefix = "memory.usage_in_bytes", "total_"
	}
	usage, _ := number(c.read(usageFile))
	stat := c.read("memory.stat")
	active, _ := field(stat, prefix+"active_file")
	inactive, _ := field(stat, prefix+"inactive_file")
	return usage - min(usage, active+inactive)
}

func (c cgroup) read(name string) string { return readText(c.root, c.dir+"/"+name) }

// readText returns "" for a file that cannot be read.
func readText(root fs.FS, name string) string {
	b, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(b))
}

// field returns the number that follows key in a table of one key a line.
func field(table, key string) (uint64, bool) {
	for line := range strings.Lines(table) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == key {
			return number(words[1])
		}
	}
	return 0, false
}

func number(s string) (uint64, bool) {
	n, err := strconv.ParseUint(s, 10, 64)
	return n, err == nil
}
