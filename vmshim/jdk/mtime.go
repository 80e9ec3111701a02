package jdk

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A JarStamp is what an archive remembers of a jar.
type JarStamp struct{ Seconds, Size int64 }

// IgnoreMtimes edits an archive's image so that HotSpot accepts these jars with
// any mtime. Image builders rewrite those, and no option turns the check off.
// It sets the field by which HotSpot exempts its own modules image, and keeps
// the checksums right. Unless it finds every jar, it changes nothing and reports false.
func (j *JDK) IgnoreMtimes(image []byte, jars []JarStamp) bool {
	if !j.Known() {
		return false
	}
	var table jarTable = entryTable{}
	if j.LocationTable {
		table = locationTable{}
	}
	found := map[JarStamp]bool{}
	for _, stamp := range jars {
		found[stamp] = false
	}
	var times []int
	for at := 4 * word; at+4*word <= len(image); at += word {
		stamp := JarStamp{wordAt(image, at), wordAt(image, at+word)}
		if stamp.Size <= 0 || stamp.Size >= maxJarSize { // most words, and cheaper than the map
			continue
		}
		if _, wanted := found[stamp]; wanted && table.holds(image, at) {
			found[stamp], times = true, append(times, at)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(found)), false) {
		return false
	}
	for _, at := range times {
		table.ignoreMtime(image, at)
	}
	return true
}

const (
	word       = 8
	maxJarSize = 1 << 36
)

func wordAt(image []byte, at int) int64 { return int64(binary.LittleEndian.Uint64(image[at:])) }

// A jarTable is a layout of HotSpot's list of class path entries. In each, the
// word with the mtime, which at points to, is followed by the size.
type jarTable interface {
	holds(image []byte, at int) bool
	ignoreMtime(image []byte, at int)
}

// entryTable is SharedClassPathEntry in filemap.hpp, up to JDK 24: a type, up
// to three flags and four bytes of padding; the mtime, which counts unless it
// is 0; the size; and the name's address.
type entryTable struct{}

func (entryTable) holds(image []byte, at int) bool {
	const flags, jar, signedJar = 0x01010100, 1, 2
	kind := wordAt(image, at-word) &^ flags
	return (kind == jar || kind == signedJar) && wordAt(image, at+2*word) >= 1<<32
}

func (entryTable) ignoreMtime(image []byte, at int) {
	for bit := 8*(at+word) - 1; bit >= 8*at; bit-- { // The correction of the CRC lands in the padding.
		if isSet(image, bit) {
			flipKeepingCRC(image, bit-32)
		}
	}
}

// locationTable is AOTClassLocation in aotClassLocation.hpp, from JDK 25 on: the
// lengths of the path and the manifest; two words that begin with the flag
// _check_time; the mtime; the size; and the path.
type locationTable struct{}

func (locationTable) holds(image []byte, at int) bool {
	const flags = 0x010100
	path, length := image[at+2*word:], wordAt(image, at-4*word)
	return wordAt(image, at-2*word)&^flags == 1 && length > 0 && int64(slices.Index(path, 0)) == length
}

func (locationTable) ignoreMtime(image []byte, at int) {
	start := at - 2*word
	want := slices.Clone(image[start:at])
	want[0] = 0
	for bit := range 8 * len(want) { // The correction of the CRC lands in the mtime.
		if isSet(image[start:], bit) != isSet(want, bit) {
			flipKeepingCRC(image[start:], bit)
		}
	}
}

func isSet(b []byte, bit int) bool { return b[bit/8]>>(bit%8)&1 != 0 }

// flipKeepingCRC flips bit, the 32nd after it, and those between them that add
// the CRC-32's own polynomial, which the CRC cannot see.
func flipKeepingCRC(b []byte, bit int) {
	const polynomial = 0xedb88320<<1 | 1
	for i := range 33 {
		b[(bit+i)/8] ^= byte(uint64(polynomial)>>i&1) << ((bit + i) % 8)
	}
}
