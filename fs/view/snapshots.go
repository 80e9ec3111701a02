package view

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/cache/snapstore"
)

// snapshots returns the section of process snapshots. They are no part of the cache
// file, and can be taken again under the same name, so the kernel keeps none of it.
func (v View) snapshots() Node {
	return private(folder(0, "snapshots", 0, func() ([]Node, error) {
		var nodes []Node
		for _, s := range snapstore.Of(v.cache.Path()).All() {
			nodes = append(nodes, v.snapshot(s))
		}
		return nodes, nil
	}))
}

// snapshotPart finds a node by its ID, whose object is a hash, as a snapshot has no number.
func (v View) snapshotPart(id ID) (Node, error) {
	n, err := v.snapshots().find(func(n Node) bool { return n.ID>>partBits == id>>partBits })
	if err != nil {
		return Node{}, err
	}
	return n.part(id)
}

// snapshot links to the image, where the kernel guards it as it does any file.
func (v View) snapshot(s *snapstore.Snapshot) Node {
	digest := s.Digest()
	object := (xxhash.Sum64String(s.Name+digest.String()) + v.ReadView.Lineage()) % (1 << objectBits)
	id := ID(uint64(kindSnapshot)<<(objectBits+partBits) | object<<partBits)
	about := func() []byte {
		var b strings.Builder
		fmt.Fprintf(&b, "for:       %s\nsize:      %s\n", report.Printable(s.Main), report.Size(s.Size()))
		for _, in := range s.Inputs {
			if in.Aspect == snapstore.Content {
				fmt.Fprintf(&b, "reads:     %s\n", report.Printable(in.Path))
			}
		}
		for _, log := range s.Logs {
			fmt.Fprintf(&b, "appends:   %s\n", report.Printable(log.Path))
		}
		return []byte(b.String())
	}
	n := private(folder(id, s.Name, s.Created, func() ([]Node, error) {
		return []Node{
			private(text(id+1, "about", s.Created, about)),
			link(id+2, "image", s.Created, s.ImageDir()),
			link(id+3, snapstore.MemoryFile, s.Created, s.MemoryPath()),
		}, nil
	}))
	n.Volatile = true
	return n.with(&xattrSource{identity: fixedIdentity(digest), provenance: func(*cache.OriginIndex) (provenance, error) {
		return provenance{stale: s.Stale() != nil}, nil
	}})
}

// private keeps all but the mount's owner out of n.
func private(n Node) Node {
	n.Mode &= syscall.S_IFMT | 0o700
	return n
}
