// Package running looks into JVMs that are already running.
package running

import (
	"strconv"
	"strings"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/procs"
)

// A JVM is the memory of one that uses a cache. Its JSON form is a fixed interface.
type JVM struct {
	PID int `json:"pid"`
	// Archive is the key of the one that it has mapped, if any.
	Archive string `json:"archive"`

	PSSBytes     int64 `json:"pss_bytes"`
	SharedBytes  int64 `json:"shared_bytes"` // resident, and mapped by another process too
	PrivateBytes int64 `json:"private_bytes"`
	// Of the archive: what the page cache holds once for all JVMs, and what this one has copied.
	ArchiveSharedBytes  int64 `json:"archive_shared_bytes"`
	ArchivePrivateBytes int64 `json:"archive_private_bytes"`
}

// JVMs returns those that use the cache at path, through a mount or its plain copies.
func JVMs(cachePath string) []JVM {
	roots := []string{cache.SidecarPath(cachePath)}
	for _, m := range mounts.Of(cachePath) {
		roots = append(roots, m.Dir)
	}
	jvms := []JVM{}
	for _, p := range procs.All() {
		held := p.Held()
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
	inArchive := false
	for line := range strings.Lines(string(p.Read("smaps"))) {
		name, value, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(name, ":") { // the head of a mapping
			inArchive = false
			for _, root := range roots {
				if _, below, ok := strings.Cut(line, " "+root+"/aot/"); ok {
					jvm.Archive, _, inArchive = strings.Cut(below, "/")
				}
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
		case inArchive && name == "Rss:":
			jvm.ArchiveSharedBytes += size
		case inArchive && name == "Anonymous:":
			jvm.ArchiveSharedBytes -= size
			jvm.ArchivePrivateBytes += size
		}
	}
	return jvm
}
