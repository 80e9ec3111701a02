package jdk

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"testing"
)

// FuzzIgnoreMtimes checks the sums; integration/fleet has real JVMs check the rest.
func FuzzIgnoreMtimes(f *testing.F) {
	mark := JarStamp{1234567890, 1094}
	words := func(values ...int64) []byte {
		b, _ := binary.Append(nil, binary.LittleEndian, values)
		return b
	}
	f.Add(words(0, 0, 0, 1, mark.Seconds, mark.Size, 8<<32, 0), uint8(17))
	f.Add(words(1, 70, 1, 2, mark.Seconds, mark.Size, 'a', 0), uint8(25))
	f.Fuzz(func(t *testing.T, image []byte, feature uint8) {
		j, edited := &JDK{Feature: int(feature)}, bytes.Clone(image)
		if j.IgnoreMtimes(edited, []JarStamp{mark, {1, -1}}) || !bytes.Equal(edited, image) {
			t.Fatal("it edited an image that lacks one of the jars")
		}
		if done := j.IgnoreMtimes(edited, []JarStamp{mark}); done == bytes.Equal(edited, image) {
			t.Errorf("it reports %v for\n%x\n%x", done, image, edited)
		}
		if crc32.ChecksumIEEE(edited) != crc32.ChecksumIEEE(image) {
			t.Error("the checksum has changed")
		}
	})
}
