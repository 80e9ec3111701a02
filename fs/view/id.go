package view

import "classfs/cache"

// An ID names a node permanently and says how to find it, so that the server keeps
// no table of nodes and another server can take over from it:
//
//	kind 4 bits | object 36 bits | part 24 bits
//
// The object is a cache.ID shifted by the cache's lineage, so that a cache made
// anew under a live mount does not reuse what the kernel still remembers.
type ID uint64

// RootID is fixed by FUSE.
const RootID ID = 1

// statsID is followed by the IDs of the sections.
const statsID = RootID + 1

// Grows reports whether id is a folder whose listing changes with the cache.
func (id ID) Grows() bool { return id.kind() == kindROMFolder || id.kind() == kindTop && id > statsID }

func (id ID) kind() kind { return kind(id >> (objectBits + partBits)) }

type kind uint8

const (
	kindTop       kind = iota // The parts are the root and its children.
	kindClasspath             // The parts are the folder and then its links.
	kindVersion               // version.go lists the parts.
	kindMerged                // The object is a version, and the part is a position in its merged tree.
	kindJar                   // The parts are the folder, the file and then the positions in its tree.
	kindROMFolder             // The object is a class below the folder, and the part is the folder's depth.
	kindROMClass
	kindArchive  // The parts are the folder and then its files.
	kindVM       // The part is a position in the VM's tree.
	kindSnapshot // The parts are the folder and then its files.
)

const (
	partBits   = 24
	objectBits = 36
)

func (v View) id(k kind, object cache.ID, part int) ID {
	shifted := (uint64(object) + v.ReadView.Lineage()) % (1 << objectBits)
	return ID(uint64(k)<<(objectBits+partBits) | shifted<<partBits | uint64(part))
}

// split is the inverse of id. For an ID of another lineage it returns object 0, which names nothing.
func (v View) split(id ID) (k kind, object cache.ID, part int) {
	if unshifted := (uint64(id)>>partBits - v.ReadView.Lineage()) % (1 << objectBits); unshifted < 1<<32 {
		object = cache.ID(unshifted)
	}
	return id.kind(), object, int(id % (1 << partBits))
}
