package fatjar

import (
	"bytes"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/jar"
)

// A ROM is an uncompressed jar of the classes of an archive. HotSpot hands out an
// archived class only for its bytes, which JVMs share by mapping this file.
//
// Its first entry lists the digests of the libraries that it was made from. Their
// classes need not be compared with it again after a redeploy.
type ROM struct {
	file      *jar.File
	libraries []cache.Digest
}

const librariesEntry = "libraries"

// OpenROM reads the directory of a file that a [ROMWriter] wrote.
func OpenROM(file *jar.File) *ROM {
	rom := &ROM{file: file}
	for digest := range slices.Chunk(jar.ReadClass(file.Lookup(librariesEntry)), len(cache.Digest{})) {
		if len(digest) == len(cache.Digest{}) {
			rom.libraries = append(rom.libraries, cache.Digest(digest))
		}
	}
	return rom
}

// match returns where the ROM holds the classes of a member, or [ErrCollision].
func (rom *ROM) match(m member, all []resource) (map[string]uint32, error) {
	offsets := map[string]uint32{}
	compared, isKnown := false, false
	for _, r := range all {
		name := r.name
		held := rom.file.Lookup(name)
		if held == nil || held.Size != r.entry.Size || !strings.HasSuffix(name, ".class") {
			continue
		}
		if !compared { // Many libraries have no class in the ROM, and are not read.
			compared, isKnown = true, m.library != nil && slices.Contains(rom.libraries, digestOf(m.library))
		}
		same := held.CRC32 == r.entry.CRC32
		if !isKnown {
			content := jar.ReadClass(r.entry)
			if same = bytes.Equal(content, jar.ReadClass(held)); !same && crc32.ChecksumIEEE(content) == held.CRC32 {
				return nil, ErrCollision
			}
		}
		const localHeaderSize = 30
		if offset := held.HeaderOffset + localHeaderSize + int64(len(name)); same && r.kind != unsure && offset+held.Size <= math.MaxInt32 {
			offsets[name] = uint32(offset)
		}
	}
	return offsets, nil
}

// digestOf returns the zero digest for a library that cannot be read.
func digestOf(library *jar.Entry) cache.Digest {
	raw, err := library.Raw()
	if err != nil {
		return cache.Digest{}
	}
	digest, _ := cache.DigestOf(raw) // A partial read gives a digest that matches nothing.
	return digest
}

// A ROMWriter writes the ROM for a fat jar.
type ROMWriter struct {
	out     *jar.Writer
	root    *jar.File
	classes map[string][]resource // by entry name, in the members' order
	err     error
}

// NewROM starts a ROM on w.
func (j *Jar) NewROM(w io.Writer) *ROMWriter {
	rom := &ROMWriter{out: jar.NewWriter(w), root: j.file, classes: map[string][]resource{}}
	var digests []byte
	for _, m := range j.members {
		all := j.resources(m)
		for _, r := range all {
			if strings.HasSuffix(r.name, ".class") {
				rom.classes[r.name] = append(rom.classes[r.name], r)
			}
		}
		if m.library != nil && all != nil {
			digest := digestOf(m.library)
			digests = append(digests, digest[:]...)
		}
	}
	rom.err = rom.out.Store(librariesEntry, bytes.NewReader(digests))
	return rom
}

// Class returns the bytes that the fat jar's loader would define a class from, or
// nil if it would not or that is unsure. The name has slashes.
func (w *ROMWriter) Class(name string) []byte {
	found := w.classes[name+".class"]
	if len(found) == 0 || found[0].kind == unsure || w.root.Lookup(name+".class") != nil {
		return nil
	}
	return jar.ReadClass(found[0].entry)
}

// Add stores a class, and reports whether it did. It leaves out one that collides
// with another of its name in the jar, which has the same size and CRC.
func (w *ROMWriter) Add(name string, content []byte) bool {
	sum := crc32.ChecksumIEEE(content)
	collides := func(r resource) bool {
		if r.entry.Size != int64(len(content)) {
			return false
		}
		other := jar.ReadClass(r.entry)
		return !bytes.Equal(other, content) && (r.entry.CRC32 == sum || crc32.ChecksumIEEE(other) == sum)
	}
	if w.err != nil || slices.ContainsFunc(w.classes[name+".class"], collides) {
		return false
	}
	w.err = w.out.Store(name+".class", bytes.NewReader(content))
	return w.err == nil
}

// Close finishes the ROM, and reports the first error in writing it.
func (w *ROMWriter) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.out.Close()
}
