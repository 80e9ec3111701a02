package fatjar

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar"
	"classfs/jar/jartest"
)

func open(t testing.TB, b []byte) *jar.File {
	t.Helper()
	file, err := jar.Open(bytes.NewReader(b), int64(len(b)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// build returns a fat jar with Spring Boot's real loader.
func build(t testing.TB, entries ...jartest.Entry) []byte {
	manifest := jartest.Manifest("Main-Class: org.springframework.boot.loader.JarLauncher", "Start-Class: App")
	root := jartest.Read(t, testenv.Artifact(t, "boot2.jar"), loaderDir+"Launched")
	root = append(root, jartest.Read(t, testenv.Artifact(t, "boot2.jar"), loaderDir+"JarLauncher")...)
	root = append(root, manifest, jartest.File("BOOT-INF/classes/", ""))
	return jartest.Build(t, append(root, entries...)...)
}

func withLibrary(t *testing.T, classes ...jartest.Entry) *Jar {
	t.Helper()
	j, err := Open(open(t, build(t, jartest.Nested(t, "BOOT-INF/lib/a.jar", classes...))), 17)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

// fromROM returns what the index says that rom holds for a name, as the Java code would read it.
func fromROM(index, rom []byte, name string) string {
	for at := be.Uint32(index[headerSize+4*(hash(name)&(be.Uint32(index)-1)):]); at != 0; at = be.Uint32(index[at:]) {
		if e := index[at:]; string(e[entrySize:][:be.Uint16(e[entrySize-2:])]) == name && be.Uint32(e[20:]) != 0 {
			return string(rom[be.Uint32(e[20:]):][:be.Uint32(e[8:])])
		}
	}
	return ""
}

func TestTheROMServesOnlyWhatIsUnchanged(t *testing.T) {
	const Collision = "buckeroo" // It has the CRC of "plumless".
	var rom bytes.Buffer
	first := withLibrary(t, jartest.File("A.class", "plumless"), jartest.File("B.class", "the same"))
	w := first.NewROM(&rom)
	if !w.Add("A", w.Class("A")) || !w.Add("B", w.Class("B")) || w.Close() != nil {
		t.Fatal("the ROM was not written")
	}
	for _, c := range []struct {
		jar  *Jar
		a, b string
		err  error
	}{
		{first, "plumless", "the same", nil},
		{withLibrary(t, jartest.File("A.class", "replaced"), jartest.Entry{Name: "B.class", Body: "the same", Stored: true}), "", "the same", nil},
		{withLibrary(t, jartest.File("A.class", Collision)), "", "", ErrCollision},
	} {
		index, err := c.jar.Index(OpenROM(open(t, rom.Bytes())))
		if !errors.Is(err, c.err) {
			t.Fatalf("got %v, want %v", err, c.err)
		}
		if err == nil && (fromROM(index, rom.Bytes(), "A.class") != c.a || fromROM(index, rom.Bytes(), "B.class") != c.b) {
			t.Errorf("the index does not lead to %q and %q", c.a, c.b)
		}
	}
	if withLibrary(t, jartest.File("A.class", Collision)).NewROM(new(bytes.Buffer)).Add("A", []byte("plumless")) {
		t.Error("a class was added beside its Collision")
	}
}

func TestEveryKnownLoaderIsServed(t *testing.T) {
	for _, name := range []string{"boot2.jar", "boot3.jar", "boot4-properties.jar", "boot4-war.war", "sample.jar", "zipkin.jar", "s3mock.jar"} {
		file, err := jar.OpenFile(testenv.Artifact(t, name))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		j, err := Open(file.File, 17)
		if j == nil || slices.ContainsFunc(j.members, func(m member) bool { return j.resources(m) == nil }) {
			t.Errorf("%s is not wholly indexed: %v", name, err)
		}
	}
}

func TestWhatIsLeftToTheLauncher(t *testing.T) {
	library := jartest.Nested(t, "BOOT-INF/lib/a.jar")
	for want, b := range map[string][]byte{
		"irregular": append(build(t, library), "padding"...),
		"twice":     build(t, library, library),
	} {
		if j, err := Open(open(t, b), 17); j != nil || !errors.As(err, new(Unsupported)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzIndex(f *testing.F) {
	library := func(entries ...jartest.Entry) []byte { return jartest.Build(f, entries...) }
	f.Add(library(jartest.Manifest("Multi-Release: true"), jartest.File("META-INF/versions/9/a/", ""), jartest.File("META-INF/versions/9/a/A.class", "a")))
	f.Add(library(jartest.File(librariesEntry, "short"), jartest.File("a/A.class", "a"), jartest.File("META-INF/versions/", "")))
	f.Fuzz(func(t *testing.T, b []byte) {
		j, err := Open(open(t, build(t, jartest.Entry{Name: "BOOT-INF/lib/a.jar", Body: string(b), Stored: true})), 17)
		if err != nil {
			t.Fatal(err)
		}
		var rom *ROM
		if file, err := jar.Open(bytes.NewReader(b), int64(len(b))); err == nil {
			rom = OpenROM(file)
		}
		if index, err := j.Index(rom); err == nil && int(be.Uint32(index[4:])) > len(index) {
			t.Error("the members lie outside the index")
		}
	})
}
