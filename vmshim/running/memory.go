// Package running looks into JVMs that are already running.
package running

import (
	"strconv"
	"strings"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
)

// A JVM is the memory of one that uses a cache. Its JSON form is a fixed interface.
type JVM struct {
	PID int `json:"pid"`
	// Archive is the key of the one that it has mapped, if any.
	Archive string `json:"archive"`

	PSSBytes     int64 `json:"pss_bytes"`
	SharedBytes  int64 `json:"shared_bytes"` // These are resident, and mapped by another process too.
	PrivateBytes int64 `json:"private_bytes"`
	// These say how much of the archive the page cache holds once for all JVMs, and how much this one has copied.
	ArchiveSharedBytes  int64 `json:"archive_shared_bytes"`
	ArchivePrivateBytes int64 `json:"archive_private_bytes"`

	// Snapshot is the key of the one that it was restored from, if any. The two sizes are as the archive's.
	Snapshot             string `json:"snapshot"`
	SnapshotSharedBytes  int64  `json:"snapshot_shared_bytes"`
	SnapshotPrivateBytes int64  `json:"snapshot_private_bytes"`
}

// JVMs returns those that use the cache at path, through a mount or its plain copies.
func JVMs(cachePath string) []JVM {
	roots := []string{cache.SidecarPath(cachePath)}
	for _, m := range mounts.Of(cachePath) {
		roots = append(roots, m.Dir)
	}
	jvms := []JVM{}
	for _, p := range procs.All() {
		held := p.OpenPaths()
		for _, root := range roots {
			if p.IsJVM(held) && len(procs.Below(root, held))+len(p.Named(root)) > 0 {
				jvms = append(jvms, measure(p, roots))
				break
			}
		}
	}
	return jvms
}

func measure(p procs.Process, roots []string) JVM {
	jvm := JVM{PID: p.PID}
	var shared, private *int64 // They count the present mapping, if it is one of ours.
	for line := range strings.Lines(string(p.Read("smaps"))) {
		name, value, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(name, ":") { // This is the head of a mapping.
			shared, private = nil, nil
			if key := keyIn(line, roots, "aot"); key != "" {
				jvm.Archive, shared, private = key, &jvm.ArchiveSharedBytes, &jvm.ArchivePrivateBytes
			} else if key := keyIn(line, roots, sidecar.Snapshots); key != "" {
				jvm.Snapshot, shared, private = key, &jvm.SnapshotSharedBytes, &jvm.SnapshotPrivateBytes
			}
			continue
		}
		kib, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(value), " kB"), 10, 64)
		switch size := kib << 10; {
		case name == "Pss:":
			jvm.PSSBytes += size
		case name == "Shared_Clean:", name == "Shared_Dirty:":
			jvm.SharedBytes += size
		case name == "Private_Clean:", name == "Private_Dirty:":
			jvm.PrivateBytes += size
		case shared != nil && name == "Rss:":
			*shared += size
		case shared != nil && name == "Anonymous:":
			*shared -= size
			*private += size
		}
	}
	return jvm
}

// keyIn returns the KEY of a mapping whose file lies in ROOT/section/KEY, or "".
func keyIn(head string, roots []string, section string) string {
	for _, root := range roots {
		_, below, _ := strings.Cut(head, " "+root+"/"+section+"/")
		if key, _, ok := strings.Cut(below, "/"); ok {
			return key
		}
	}
	return ""
}
