package mount_test

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// digests maps the path of each file to the digest of its content.
type digests map[string][sha256.Size]byte

// unzip adds the files of a jar that d lacks, and if deep those of the jars in it.
func (d digests) unzip(w mountPoint, prefix, jar string, deep bool) {
	w.T.Helper()
	r, err := zip.NewReader(strings.NewReader(jar), int64(len(jar)))
	w.Must(err)
	for _, f := range r.File {
		if _, shadowed := d[prefix+f.Name]; shadowed || f.FileInfo().IsDir() {
			continue
		}
		entry, err := f.Open()
		w.Must(err)
		content, err := io.ReadAll(entry)
		w.Must(err)
		d[prefix+f.Name] = sha256.Sum256(content)
		if ext := filepath.Ext(f.Name); deep && (ext == ".jar" || ext == ".zip") {
			d.unzip(w, prefix+f.Name+"!/", string(content), deep)
		}
	}
}

func (w mountPoint) wantFiles(dir string, want digests) {
	w.T.Helper()
	got := digests{}
	w.Must(fs.WalkDir(os.DirFS(w.at(dir)), ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			got[path] = sha256.Sum256([]byte(w.read(dir + "/" + path)))
		}
		return err
	}))
	if len(want) == 0 || !maps.Equal(got, want) {
		w.T.Errorf("%s, of %d files (-want +got):\n%.2000s", dir, len(want), cmp.Diff(want, got))
	}
}

func TestEveryEntryOfTheSampleIsAsAZipReaderHasIt(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	sample := testenv.Artifact(t, "sample.jar")
	w.Run("add", w.Cache, sample)
	w.Mount()

	fat, _, _ := strings.Cut(w.only("jars/*/sample.jar!/BOOT-INF/lib/spring-core-*.jar"), "!")
	if w.read(fat) != w.read(sample) {
		t.Error("the jar itself differs from its source")
	}
	nested := digests{}
	nested.unzip(w, "", w.read(sample), true)
	w.wantFiles(fat+"!", nested)

	merged := digests{}
	for i, member := range strings.Split(strings.TrimSpace(w.read("classpaths/sample/classpath")), ":") {
		content := w.read(member)
		if i > 0 && sha256.Sum256([]byte(content)) != nested["BOOT-INF/lib/"+filepath.Base(member)] {
			t.Errorf("%s differs from the nested jar", member)
		}
		merged.unzip(w, "", content, false)
	}
	w.wantFiles(w.resolve("classpaths/sample/classes"), merged)
}

func TestTheTreeHasEveryPart(t *testing.T) {
	t.Parallel()
	w := warmed(t, 17)
	w.WantEqual("an archive's mark", w.xattr(w.only("aot/*/about"), "stale"), "0")
	lib := w.WriteJar("lib.jar", jartest.File("stripes", "shadowed"), jartest.Nested(t, "a.jar", jartest.Nested(t, "b.jar", jartest.File("deep", "down"))))
	w.Run("add", w.Cache, "app.jar", lib)

	w.WantEqual("the root", w.list(""), "aot classpaths jars rom snapshots stats versions vm")
	w.WantEqual("a classpath", w.list("classpaths/app"), "args classes classpath entries")
	w.WantEqual("its entries", w.list("classpaths/app/entries"), "000-app.jar 001-lib.jar")
	version := filepath.Dir(w.resolve("classpaths/app/args"))
	w.WantEqual("a version", w.list(version), "args classes classpath entries")
	w.WantEqual("its place", filepath.Dir(version), w.at("versions"))

	first, second := w.only("jars/app-*/app.jar"), w.only("jars/lib-*/lib.jar")
	w.WantEqual("an entry", w.resolve("classpaths/app/entries/001-lib.jar"), second)
	w.WantEqual("the class path", w.read("classpaths/app/classpath"), first+":"+second+"\n")
	w.WantEqual("a jar's folder", w.list(filepath.Dir(second)), "lib.jar lib.jar!")
	w.WantEqual("a nested entry", w.read(second+"!/a.jar!/b.jar!/deep"), "down")
	w.WantEqual("the first wins", w.xattr("classpaths/app/classes/stripes", "source"), w.Path("app.jar"))

	class := w.read(first + "!/app/Main.class")
	w.WantEqual("a ROM class", w.read(fmt.Sprintf("rom/app/Main/%x.class", sha256.Sum256([]byte(class)))), class)
	w.WantContains(w.read(w.only("aot/*/classlist")), "app/Main")
	if err := os.WriteFile(w.at("jars/x"), nil, 0o644); !errors.Is(err, syscall.EROFS) {
		t.Errorf("writing: %v", err)
	}
}

func TestOrdinaryToolsAgreeWithUnzip(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t, jartest.File("empty", ""), jartest.File("void/", ""), jartest.File("a b/%#\"'.txt", "odd"))...)
	inside := w.only("jars/*/app.jar!")
	w.tool("unzip", "-q", "app.jar", "-d", "unzipped")
	w.tool("cp", "-r", w.mnt, "copy")
	for _, dir := range []string{inside, w.at("classpaths/app/classes"), "copy/classpaths/app/classes"} {
		w.tool("diff", "-r", "unzipped", dir)
	}
	for _, script := range []string{
		`find . -type d | sort`,
		`find . -type f -printf '%p %s\n' | sort`,
		`find . -type f -print0 | du -cb --files0-from=- | tail -1`,
		`ls -l app | awk 'NR > 1 { print $5, $9 }'`,
	} {
		in := func(dir string) string { return w.tool("sh", "-c", `cd "$0" && `+script, dir) }
		w.WantEqual(script, in(inside), in("unzipped"))
	}
	w.tool("ls", "-lRa", w.mnt)
	if blocks := w.tool("du", "-sk", inside); !strings.HasPrefix(blocks, "128") {
		t.Errorf("du says %q of 12,800 KiB and some small files", blocks)
	}

	class := inside + "/app/Main.class"
	javap := filepath.Join(testenv.JDK(t, 17), "bin", "javap")
	w.WantEqual("javap", w.tool(javap, "-c", class), w.tool(javap, "-c", "unzipped/app/Main.class"))
	info, err := os.Stat(w.Path("app.jar"))
	w.Must(err)
	w.WantEqual("getfattr", w.tool("getfattr", "-d", "--absolute-names", class), fmt.Sprintf(`# file: %s
user.classfs.class.interfaces="java/lang/Runnable"
user.classfs.class.name="app/Main"
user.classfs.class.super="java/lang/Object"
user.classfs.class.version="61.0"
user.classfs.digest="%x"
user.classfs.mtime="%s"
user.classfs.source="%s"
user.classfs.stale="0"

`, class, sha256.Sum256([]byte(w.read(class))), info.ModTime().UTC().Format(time.RFC3339Nano), w.Path("app.jar")))
	all := w.tool("getfattr", "-R", "-d", "--absolute-names", w.mnt)
	w.WantEqual("classes with attributes, in the jar, classes/ and rom/", fmt.Sprint(strings.Count(all, "class.name=")), fmt.Sprint(3*(rounds+1)))
}

func TestMappedFilesHoldTheirBytes(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	f, err := os.Open(w.only("jars/*/app.jar"))
	w.Must(err)
	defer f.Close()
	want := w.Read("app.jar")
	mapped, err := unix.Mmap(int(f.Fd()), 0, len(want), unix.PROT_READ, unix.MAP_SHARED)
	w.Must(err)
	if string(mapped) != want {
		t.Error("the mapping differs from the source")
	}
	w.Must(unix.Munmap(mapped))
}

func TestOddEntriesStayInsideTheTree(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("n", 1024)
	w := mounted(t,
		jartest.File("../up", "x"), jartest.File("/absolute", "x"), jartest.File("a//b", "x"), jartest.File(long+"n", "x"),
		jartest.File(long, "long"), jartest.File("twice", "first"), jartest.File("twice", "last"),
		jartest.File("clash", "file"), jartest.File("clash/in", "folder"), jartest.File("Bad.class", "no class"))
	inside := w.only("jars/*/app.jar!")
	w.WantEqual("the listing", w.list(inside), "Bad.class clash "+long+" twice")
	for name, want := range map[string]string{"twice": "last", "clash/in": "folder", long: "long", "Bad.class": "no class"} {
		w.WantEqual(name, w.read(inside+"/"+name), want)
	}
	w.WantEqual("rom", w.list("rom"), "")
}

func TestWhatAnotherProcessAddsShowsAtOnce(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	w.Mount()
	for _, section := range []string{"classpaths", "jars", "versions", "rom"} {
		w.WantEqual(section, w.list(section), "")
	}
	if w.exists("classpaths/app") || w.exists("rom/app") {
		t.Fatal("an empty cache holds something")
	}
	sameStats := func() {
		var got, want string
		w.Await("a moment in which the server logs nothing, since that counts", func() bool {
			want = w.Run("stats")
			got = w.read("stats")
			return w.Run("stats") == want
		})
		w.WantEqual("stats", got, want)
	}
	sameStats()

	w.add("app", app(t)...)
	w.WantEqual("classpaths", w.list("classpaths"), "app")
	for _, pattern := range []string{"jars/app-*", "versions/app-*", "rom/app/Main/*.class"} {
		w.only(pattern)
	}
	sameStats()
}

func TestOnlyAReaderOfEverythingIsReadAheadFor(t *testing.T) {
	t.Parallel()
	var entries []jartest.Entry
	name := func(n int) string { return fmt.Sprintf("f%03d", n) }
	for n := range 200 {
		entries = append(entries, jartest.File(name(n), name(n)))
	}
	w := mounted(t, entries...)
	readsAhead := func(dir string, step int) bool {
		w.list(dir)
		for n := 0; n < 150; n += step {
			w.WantEqual("content", w.read(dir+"/"+name(n)), name(n))
		}
		return w.inMemory(dir+"/"+name(199), 0)
	}
	if readsAhead(w.resolve("classpaths/app/classes"), 3) {
		t.Error("a reader that picks its files gets others too")
	}
	if !readsAhead(w.only("jars/*/app.jar!"), 1) {
		t.Error("a reader of everything has to ask for each file")
	}
}

func TestAnIdleServerDropsTheSecondCopyOfWhatItServed(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	var st unix.Statfs_t
	if w.Must(unix.Statfs(w.Cache, &st)); st.Type == unix.TMPFS_MAGIC {
		t.Skip("a cache in memory has no pages to drop")
	}
	const middle = 6 << 20
	w.read("classpaths/app/classes/stripes")
	w.Await("the cache's pages to go", func() bool { return !w.inMemory(w.Cache, middle) })
	if !w.inMemory("classpaths/app/classes/stripes", middle) {
		t.Error("the mount's pages went too")
	}
}
