package jdk

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
)

// The modules image, lib/modules, is a perfect hash table in the machine's byte order:
//
//	header     magic, version, flags, resources, slots, size of the locations, size of the strings
//	redirects  for each slot: 0, a seed to hash again with, or -1 minus the slot to use
//	offsets    for each slot: where its location lies
//	locations  attributes: a byte with the kind and the length, and a big-endian value
//	strings    each ends in a NUL
//	resources
type imageHeader struct{ Magic, Version, Flags, Resources, Slots, LocationsSize, StringsSize uint32 }

const (
	imageHeaderSize = 28
	imageSeed       = 0x01000193
)

// The kinds of a location's attributes.
const (
	parentName = 2 + iota
	baseName
	_ // the extension
	contentOffset
	compressedSize
	contentSize
)

var errBadImage = errors.New("the modules image is malformed")

// builtInOptions returns the text that jlink --add-options has put into an image.
// HotSpot reads it before all other options.
func builtInOptions(image io.ReaderAt) (string, error) {
	const parent, base = "jdk/internal/vm", "options"
	r := imageReader{file: image}
	var h imageHeader
	if _, err := binary.Decode(r.read(0, imageHeaderSize), binary.NativeEndian, &h); err != nil || h.Magic != 0xcafedada || h.Slots == 0 {
		return "", nil //nolint:nilerr // java will say what is wrong with it
	}
	slots := int64(h.Slots)
	locations := imageHeaderSize + 8*slots
	texts := locations + int64(h.LocationsSize)

	const name = "/java.base/" + parent + "/" + base
	slot := imageHash(name, imageSeed) % slots
	switch redirect := r.number(imageHeaderSize + 4*slot); {
	case redirect == 0:
		return "", r.err
	case redirect < 0:
		slot = -1 - redirect
	default:
		slot = imageHash(name, uint32(redirect)) % slots
	}
	at := r.location(locations + r.number(imageHeaderSize+4*(slots+slot)))
	is := func(kind int, want string) bool {
		return string(r.read(texts+at[kind], int64(len(want)+1))) == want+"\x00"
	}
	if !is(parentName, parent) || !is(baseName, base) {
		return "", nil // the slot is another resource's
	}
	start := texts + int64(h.StringsSize) + at[contentOffset]
	if at[compressedSize] == 0 {
		return string(r.read(start, at[contentSize])), r.err
	}
	const compressorHeaderSize = 29
	inflated, err := zlib.NewReader(bytes.NewReader(r.read(start+compressorHeaderSize, at[compressedSize]-compressorHeaderSize)))
	if err != nil {
		return "", errBadImage
	}
	text, err := io.ReadAll(io.LimitReader(inflated, maxImageRead))
	return string(text), err
}

func imageHash(name string, seed uint32) int64 {
	for _, c := range []byte(name) {
		seed = seed*imageSeed ^ uint32(c)
	}
	return int64(seed & 0x7fffffff)
}

// An imageReader keeps its first error, and reads nothing after it.
type imageReader struct {
	file io.ReaderAt
	err  error
}

const maxImageRead = 1 << 20

func (r *imageReader) read(offset, size int64) []byte {
	if r.err != nil || offset < 0 || size < 0 || size > maxImageRead {
		r.err = errBadImage
		return nil
	}
	b := make([]byte, size)
	n, _ := r.file.ReadAt(b, offset) // a location may be read past the end
	return b[:n]
}

func (r *imageReader) number(offset int64) int64 {
	b := r.read(offset, 4)
	if len(b) < 4 {
		r.err = errBadImage
		return 0
	}
	return int64(int32(binary.NativeEndian.Uint32(b)))
}

// location returns a location's attributes by their kinds.
func (r *imageReader) location(offset int64) (attributes [32]int64) {
	const longest = 96
	for b := r.read(offset, longest); len(b) > 0 && b[0]>>3 != 0; {
		kind, end := b[0]>>3, min(int(b[0]&7)+2, len(b))
		for _, digit := range b[1:end] {
			attributes[kind] = attributes[kind]<<8 | int64(digit)
		}
		b = b[end:]
	}
	return attributes
}
