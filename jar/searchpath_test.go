package jar

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// tree makes a working folder for jars, and returns it with a function that adds one.
// Each jar holds a resource "who" with its own path.
func tree(t *testing.T) (dir string, add func(name string, manifest ...string)) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	return dir, func(name string, manifest ...string) {
		jartest.Save(t, name, jartest.Build(t, jartest.Manifest(manifest...), jartest.File("who", dir+"/"+name)))
	}
}

func TestSearchPath(t *testing.T) {
	dir, add := tree(t)
	add("a.jar", "Class-Path: lib/b.jar gone.jar lib/ lib pipe")
	add("lib/b.jar", "Class-Path: ../a.jar#fragment")
	jartest.Save(t, "text.jar", []byte("text"))
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := SearchPath([]string{"a.jar", "lib/b.jar", "", "text.jar"})
	if err != nil {
		t.Fatal(err)
	}
	want := []Element{
		{dir + "/a.jar", Jar, 0, false},
		{dir + "/lib/b.jar", Jar, 0, true},
		{dir + "/gone.jar", Missing, 0, true},
		{dir + "/lib", Folder, 0, true},
		{dir + "/lib", Unreadable, 0, true},
		{dir + "/pipe", Unreadable, 0, true},
		{dir, Folder, 2, false},
		{dir + "/text.jar", Unreadable, 3, false},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSearchPathAsJava(t *testing.T) {
	probe := buildProbe(t)
	dir, add := tree(t)
	add("real/app.jar", "Class-Path: near.jar a%20b.jar c+d.jar é.jar sub/../dots.jar",
		"  folder/ noslash . ../later.jar app.jar link/far.jar link/../spelled.jar",
		"  file:relative.jar FILE:"+dir+"/one.jar", "  file://"+dir+"/two.jar", "  file://localhost"+dir+"/three.jar",
		"  "+dir+"/real/link/../physical.jar", "  jrt:/java.base query.jar?x")
	add("real/near.jar", "class-path: deep.jar\tapp.jar")
	add("other/inner/far.jar", "Class-Path: ../beside.jar")
	add("drive.jar", "Class-Path: C:/lib.jar")
	add("listsbad.jar", "Class-Path: unlisted.jar", "rubbish")
	add("bad.jar", "rubbish")
	for _, name := range []string{
		"real/a b.jar", "real/c+d.jar", "real/é.jar", "real/dots.jar", "real/deep.jar", "real/relative.jar",
		"real/spelled.jar", "real/beside.jar", "real/query.jar", "real/query.jar?x", "other/spelled.jar", "other/beside.jar",
		"other/physical.jar", "other/root.jar", "near.jar", "later.jar", "one.jar", "two.jar", "three.jar", "unlisted.jar", "last.jar",
	} {
		add(name)
	}
	for _, folder := range []string{"real", "real/folder", "real/noslash"} {
		jartest.Save(t, folder+"/who", []byte(dir+"/"+folder))
	}
	for link, target := range map[string]string{"app.jar": "real/app.jar", "real/link": "../other/inner"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}

	paths := []string{"app.jar", "later.jar", "drive.jar", "listsbad.jar", "bad.jar", "real/link/../root.jar", "gone/../last.jar", "real/folder"}
	elements, err := SearchPath(paths)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range elements {
		if e.Kind == Jar || e.Kind == Folder {
			resolved, err := filepath.EvalSymlinks(e.Path)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, resolved)
		}
	}
	for _, feature := range features {
		want := probe(testenv.JDK(t, feature), paths, "who")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("JDK %d (-java +ours):\n%s", feature, strings.ReplaceAll(diff, dir, ""))
		}
	}
}
