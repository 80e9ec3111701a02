package fatjar

import (
	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/jar"
)

// ROMStem returns the stem, for [sidecar.Dir.FindByStem], of the ROM in a folder of the sidecar.
func ROMStem(folder string) string { return folder + "/rom" }

// IndexStem returns the stem of the index that refers to rom, which may be the zero Copy.
func IndexStem(folder string, rom sidecar.Copy) string {
	return folder + "/index-" + cache.DigestOfStrings(libraryDigest().String(), rom.Digest.String()).Short()
}

// IndexCopy returns the jar's index as a file for a folder of the sidecar. It
// refers to rom, which lies at romFile, unless that is "".
func (j *Jar) IndexCopy(folder string, rom sidecar.Copy, romFile string) (sidecar.Copy, error) {
	var classes *ROM
	if romFile != "" {
		file, err := jar.OpenFile(romFile)
		if err != nil {
			return sidecar.Copy{}, err
		}
		defer file.Close()
		classes = OpenROM(file.File)
	}
	index, err := j.Index(classes)
	return sidecar.NameByDigest(IndexStem(folder, rom), sidecar.CopyOfBytes("", index)), err
}

// Copies returns the ROM that was written to romFile and the index that goes
// with it, as files for a folder of the sidecar.
func (j *Jar) Copies(folder, romFile string) (rom, index sidecar.Copy, err error) {
	if rom, err = sidecar.CopyOfFile(romFile); err != nil {
		return rom, index, err
	}
	index, err = j.IndexCopy(folder, rom, romFile)
	return sidecar.NameByDigest(ROMStem(folder), rom), index, err
}
