package cache_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/jar/jartest"
)

func TestJarsReadBackAsAnotherZipReaderSeesThem(t *testing.T) {
	file, class := jartest.File, ct.Class("a/A", "")
	deflated := func(e jartest.Entry) jartest.Entry { e.Stored = false; return e }
	deep := class
	for i := range 32 {
		if deep = jartest.Nested(t, "in.jar", deep, file("level", strconv.Itoa(i))); i%5 == 0 {
			deep = deflated(deep)
		}
	}
	many := make([]jartest.Entry, 66_000)
	for i := range many {
		many[i] = jartest.Entry{Name: strconv.Itoa(i), Stored: true}
	}
	lib := jartest.Nested(t, "lib/x.jar", library("x", 20)...)
	big := ct.Noise(1, 4<<20+1)
	for name, archive := range map[string][]byte{
		"empty":           jartest.Build(t),
		"plain":           jartest.Build(t, class, file("d/", ""), file("empty", ""), jartest.Entry{Name: "s", Body: "stored", Stored: true}),
		"nested":          jartest.Build(t, lib, deflated(jartest.Nested(t, "y.war", lib, class))),
		"as deep as may":  jartest.Build(t, deep),
		"zip64":           jartest.Build(t, many...),
		"script":          jartest.BuildAfter(t, "#!/bin/sh\nexit\n", class, lib),
		"script, shifted": append([]byte("#!/bin/sh\nexit\n"), jartest.Build(t, class, lib)...),
		"duplicates":      jartest.Build(t, file("x", "first"), class, file("x", "last"), ct.Class("a/A", "last")),
		"large entries":   jartest.Build(t, jartest.Entry{Name: "s", Body: big, Stored: true}, file("d", strings.Repeat("z", 9<<20))),
		"large nested":    jartest.Build(t, jartest.Nested(t, "x.jar", class, jartest.Entry{Name: "s", Body: big + big, Stored: true})),
		"broken nested":   jartest.Build(t, file("x.jar", "no jar"), file("y.jar", ""), jartest.Entry{Name: "z.jar", Body: lib.Body[:500], Stored: true}),
		"shadowed nested": jartest.Build(t, lib, file(lib.Name, "no jar")),
	} {
		t.Run(name, func(t *testing.T) {
			c := ct.New(t)
			path := jartest.Save(t, t.TempDir()+"/app.jar", archive)
			j, want := ct.Add(t, c, path).Version.Members[0].Jar, unzip(string(archive))
			checkJar(t, c, j, path, want)
			compact(t, c)
			checkJar(t, c, j, path, want)
		})
	}
}

func randomEntries(t *testing.T, r *rand.Rand, depth int) []jartest.Entry {
	entries := make([]jartest.Entry, r.IntN(12))
	for i := range entries {
		name := fmt.Sprintf("p%d/N%d", r.IntN(3), r.IntN(4))
		switch r.IntN(2 + min(depth, 1)) {
		case 0:
			entries[i] = ct.Class(name, strconv.Itoa(r.IntN(2)))
		case 1:
			entries[i] = jartest.File(name, ct.Noise(byte(r.IntN(3)), r.IntN(3)<<r.IntN(18)))
		case 2:
			entries[i] = jartest.Nested(t, name+".jar", randomEntries(t, r, depth-1)...)
		}
		entries[i].Stored = r.IntN(2) == 0
	}
	return entries
}

func TestRandomJarsThatShareEntriesReadBackAtAnyOffset(t *testing.T) {
	c, r := ct.New(t), rand.New(rand.NewPCG(1, 2))
	for range 25 {
		path := ct.Jar(t, "app.jar", randomEntries(t, r, 2)...)
		j, want := ct.Add(t, c, path).Version.Members[0].Jar, readFile(path)
		checkJar(t, c, j, path, unzip(want))
		content := ct.Must(ct.Now(c).Open(j.Blob))
		for range 20 {
			offset := r.IntN(len(want))
			got := make([]byte, 1+r.IntN(len(want)-offset))
			if n, err := content.ReadAt(got, int64(offset)); string(got[:n]) != want[offset:][:len(got)] {
				t.Fatalf("%d bytes at %d differ: %v", len(got), offset, err)
			}
		}
	}
}

func TestNamesThatNoFolderCanHoldStayInTheJarOnly(t *testing.T) {
	c, file := ct.New(t), jartest.File
	path := ct.Jar(t, "odd.jar", file("../up", "x"), file("/etc/absolute", "x"), file("a/../b", "x"), file("a//b", "x"), file("nul\x00", "x"),
		file(strings.Repeat("n", 1025), "x"), file("clash/in", "folder"), file("clash", "file"),
		jartest.Nested(t, "x.jar", file("a", "x")), file("x.jar/in", "folder"))
	checkJar(t, c, ct.Add(t, c, path).Version.Members[0].Jar, path, map[string]string{"clash/in": "folder", "x.jar/in": "folder"})
}

func TestOnlyWellFormedClassesAreROMClasses(t *testing.T) {
	c, good := ct.New(t), ct.Class("org/x/Good", "")
	path := ct.Jar(t, "app.jar", good, jartest.File("Cut.class", good.Body[:20]), ct.Class(strings.Repeat("p/", 32)+"Deep", ""))
	added := ct.Add(t, c, path)
	ct.Equal(t, "new classes", added.NewClasses, 1)
	checkJar(t, c, added.Version.Members[0].Jar, path, unzip(readFile(path)))

	s := ct.Now(c)
	_, class, err := s.Describe(ct.Must(s.ROMClass("org/x/Good", sha256.Sum256([]byte(good.Body)))))
	ct.OK(t, err)
	ct.Equal(t, "class", fmt.Sprint(*class), "{org/x/Good java/lang/Object [] 61 0}")
}

func TestROMListsLikeFolders(t *testing.T) {
	c := ct.New(t)
	ct.Add(t, c, ct.Jar(t, "1.jar", ct.Class("a/B", "1"), ct.Class("a/B$1", ""), ct.Class("a/B/C", ""), ct.Class("a0/D", "")))
	ct.Add(t, c, ct.Jar(t, "2.jar", ct.Class("a/B", "2")))
	for folder, want := range map[string]string{"": "a,a0", "a/": "B$1,B", "a/B/": ",,C", "z/": ""} {
		var names []string
		for e, err := range ct.Now(c).ROMEntries(folder) {
			ct.OK(t, err)
			names = append(names, e.Folder)
		}
		ct.Equal(t, "rom/"+folder, strings.Join(names, ","), want)
	}
}

func origins(v *cache.Version, dir string) string {
	var all []string
	for _, m := range v.Members {
		all = append(all, strings.TrimPrefix(v.Origin(m).String(), dir+"/"))
	}
	return strings.Join(all, " ")
}

func TestClassPathFollowsManifestsAndTheFirstMemberWins(t *testing.T) {
	c, dir := ct.New(t), t.TempDir()
	ct.Rewrite(t, dir+"/app.jar", jartest.Manifest("Main-Class: a.Main", "Class-Path: lib.jar late.jar"), jartest.File("x", "app"))
	ct.Rewrite(t, dir+"/lib.jar", jartest.File("x", "lib"))
	jartest.Save(t, dir+"/classes/d/y", []byte("folder"))
	v := ct.Add(t, c, dir+"/app.jar", dir+"/classes").Version
	ct.Equal(t, "members", origins(v, dir), "app.jar lib.jar classes")
	ct.Equal(t, "main class", v.MainClass, "a.Main")
	merged := ct.Must(ct.Now(c).Merged(v))
	for path, want := range map[string]string{"x": "app", "d/y": "folder"} {
		e, _ := merged.Find(path)
		ct.Equal(t, path, read(c, e.Ref), want)
	}

	ct.Rewrite(t, dir+"/late.jar")
	ct.Equal(t, "members once a missing jar is there", origins(ct.Must(c.Current(t.Context(), "app")), dir), "app.jar lib.jar late.jar classes")
}

func TestFatJarsAreFlattenedAndShareTheirLibraries(t *testing.T) {
	c, lib := ct.New(t), jartest.Nested(t, "lib.jar", library("lib", 200)...)
	path := ct.Jar(t, "one.jar", fatJar(t, "one", lib)...)
	first := ct.Add(t, c, path)
	checkJar(t, c, first.Version.Origins[0].Jar, path, unzip(readFile(path)))
	ct.Equal(t, "the library", read(c, first.Version.Members[1].Blob) == lib.Body, true)
	if size := int64(len(lib.Body)); first.NewBytes > size*3/2 {
		t.Errorf("a jar of %d bytes took %d", size, first.NewBytes)
	}

	second := ct.Add(t, c, ct.Jar(t, "two.jar", fatJar(t, "two", lib)...))
	ct.Equal(t, "the library's jar", second.Version.Members[1].ID, first.Version.Members[1].ID)
	ct.Equal(t, "new classes", second.NewClasses, 1)
	if second.NewBytes > first.NewBytes/10 {
		t.Errorf("the first application took %d bytes, and the second %d", first.NewBytes, second.NewBytes)
	}
}

func TestRedeployAddsOnlyWhatDiffers(t *testing.T) {
	for name, between := range map[string]func(*testing.T, *cache.Cache){"at once": func(*testing.T, *cache.Cache) {}, "after compaction": compact} {
		t.Run(name, func(t *testing.T) {
			c := ct.New(t)
			shaded := append(library("lib", 300), jartest.File("data", ct.Noise(1, 300<<10)), jartest.File("large", ct.Noise(2, 4<<20+1)),
				jartest.Nested(t, "in.jar", jartest.File("x", ct.Noise(3, 300<<10))))
			path := ct.Jar(t, "app.jar", append(shaded, ct.Class("Main", "1"))...)
			ct.Add(t, c, path)
			between(t, c)
			checkUnchanged(t, c.Path(), func() { ct.Add(t, c, path) })
			again := ct.Add(t, c, ct.Rewrite(t, path, append(shaded, ct.Class("Main", "2"))...))
			if again.NewClasses != 1 || again.NewBytes > 100<<10 {
				t.Errorf("one changed class took %d classes and %d bytes", again.NewClasses, again.NewBytes)
			}
		})
	}
}

func TestClasspathsTakeFreeAndSafeNames(t *testing.T) {
	c := ct.New(t)
	for _, file := range []string{"app.jar", "app.war", "a:b!\n\xff.jar"} {
		ct.Add(t, c, ct.Jar(t, file))
	}
	ct.Equal(t, "names", strings.Join(ct.Names(ct.Now(c).Classpaths()), " "), "a_b__\xff app app-2")
	for _, name := range []string{"..", "a/b", "a:b", "*", strings.Repeat("n", 201)} {
		if cache.CheckName(name) == nil {
			t.Errorf("%q passes as a name", name)
		}
	}
}

func TestFailedAddNamesTheFileAndLeavesTheCacheAsItWas(t *testing.T) {
	c, dir := ct.New(t), t.TempDir()
	good := ct.Jar(t, "good.jar", jartest.File("enough to be flushed", ct.Noise(1, 2<<20)))
	corrupt := jartest.Build(t, jartest.File("x", strings.Repeat("text", 100)))
	corrupt[31] = 0xff // No deflate block has this type.
	ct.OK(t, syscall.Mkfifo(dir+"/pipe.jar", 0o600))
	for _, bad := range []string{
		dir + "/missing.jar", dir + "/pipe.jar", filepath.Dir(c.Path()),
		jartest.Save(t, dir+"/text.jar", []byte("text")), jartest.Save(t, dir+"/corrupt.jar", corrupt),
	} {
		checkUnchanged(t, c.Path(), func() {
			if err := tryAdd(t, c, good, bad); err == nil || !strings.HasPrefix(err.Error(), bad+": ") || strings.Contains(err.Error(), "\n") {
				t.Errorf("adding %s: %v", bad, err)
			}
		})
	}
}
