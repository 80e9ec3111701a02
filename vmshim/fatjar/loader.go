package fatjar

import (
	"bytes"
	_ "embed" // for Library
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/jar"
)

//go:generate go run ../helper/mkjar ../../build/jdk/17 java classfs-fatjar.jar

// Library is built from the sources in the folder java.
//
//go:embed classfs-fatjar.jar
var Library []byte

var libraryDigest = sync.OnceValue(func() cache.Digest { return cache.DigestOfStrings(string(Library)) })

// Package holds the classes of Library, and ListsPackages is the one whose main
// method prints the JDK's packages, a line each.
const (
	Package       = "classfs/fatjar"
	ListsPackages = "classfs.fatjar.JdkPackages"
)

// bootTime is the mtime of the boot jars. HotSpot checks it against an archive,
// so it must be the same when they are made again.
const bootTime = 1_000_000_000

// BootJars returns the files for the boot class path: Library, and a jar in which
// the JVM finds our class in the place of the launcher.
func BootJars(launcher string) []sidecar.Copy {
	shadow := shadowJar(launcher)
	folder := sidecar.Loaders + "/" + libraryDigest().Short() + "/"
	jars := []sidecar.Copy{sidecar.CopyOfBytes(folder+"classfs.jar", Library), sidecar.CopyOfBytes(folder+launcher+".jar", shadow)}
	for i := range jars {
		jars[i].Mtime = bootTime
	}
	return jars
}

// shadowJar returns a jar with the class Shadow under the launcher's name.
//
// HotSpot reads the boot class path with a zip reader of its own, while resources
// are read with java.util.zip. The jar has a flaw that only the second minds, so
// the system class loader still shows the launcher's real class file and no other.
func shadowJar(launcher string) []byte {
	const template = Package + "/Shadow"
	constant := func(text string) []byte { return append(be.AppendUint16(nil, uint16(len(text))), text...) }
	library, err := jar.Open(bytes.NewReader(Library), int64(len(Library)))
	if err != nil {
		panic(err) // it is embedded
	}
	class := bytes.ReplaceAll(jar.ReadClass(library.Lookup(template+".class")), constant(template), constant(strings.ReplaceAll(launcher, ".", "/")))

	var b bytes.Buffer
	out := jar.NewWriter(&b)
	tooLong := []byte{0xfe, 0xca, 0xff, 0xff} // This extra field claims more bytes than follow.
	err = errors.Join(out.Store(classFile(launcher), bytes.NewReader(class)), out.Add(&zip.FileHeader{Name: "\xff", Extra: tooLong}), out.Close())
	if err != nil {
		panic(err) // a buffer takes all
	}
	return b.Bytes()
}

// The options that the Java code reads, each to be completed by a value.
const (
	BootOption   = "-Xbootclasspath/a:"
	optionPrefix = "-Dclassfs."
	indexOption  = optionPrefix + "index="
	romOption    = optionPrefix + "rom="
	stampOption  = optionPrefix + "stamp="
	// RecordOption names a file to which the loader appends the classes that it defines.
	RecordOption = optionPrefix + "record="
)

// OptionPrefixes holds the beginning of each option of this package.
var OptionPrefixes = []string{BootOption, indexOption, romOption, stampOption, RecordOption}

// BootPath returns the option that puts the boot jars of dir on the boot class path.
func BootPath(dir sidecar.Dir, jars []sidecar.Copy) string {
	return BootOption + dir.Path(jars[0].Path) + ":" + dir.Path(jars[1].Path)
}

// Options returns the options that have the loader use an index, and a ROM unless
// that is "". It does so only for a jar with this stamp.
func Options(index, rom string, stamp cache.Stamp) []string {
	const microsecond = 1000 // JDK 11 reads no finer times.
	options := []string{
		indexOption + index,
		stampOption + strconv.FormatInt(stamp.Size, 10) + "." + strconv.FormatUint(stamp.Inode, 10) + "." + strconv.FormatInt(stamp.Ctime/microsecond, 10),
	}
	if rom != "" {
		options = append(options, romOption+rom)
	}
	return options
}
