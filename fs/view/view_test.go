package view_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"classfs/cache"
	"classfs/cache/snapstore"
	"classfs/fs/view"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// filled returns a cache that holds something of every kind.
func filled(t *testing.T, classes []jartest.Entry) *cache.Cache {
	t.Helper()
	dir := t.TempDir()
	c := must(cache.Create(filepath.Join(dir, "test.cfs")))
	t.Cleanup(func() { _ = c.Close() })
	inner := jartest.Nested(t, "lib/a.jar", jartest.Nested(t, "b.jar", classes...), jartest.File("z", "after"))
	app := jartest.Save(t, dir+"/app.jar", jartest.Build(t, inner, jartest.Nested(t, "lib/c.jar"), jartest.File("lib/empty", "")))
	lib := jartest.Save(t, dir+"/lib.jar", jartest.Build(t, classes...))
	added := must(c.Add(t.Context(), cache.AddRequest{Paths: []string{app, lib}}))

	jartest.Save(t, dir+"/home/bin/java", []byte("program"))
	archive := &cache.Archive{SpecKey: "slot", Version: added.Version.ID, File: "app.jsa", Flag: "-XX:SharedArchiveFile="}
	if err := errors.Join(os.Symlink("bin/java", dir+"/home/link"), c.Publish(t.Context(), archive, lib, "", []byte("list"))); err != nil {
		t.Fatal(err)
	}
	must(c.AddVM(t.Context(), "vm", "identity", dir+"/home"))

	draft := must(snapstore.Of(c.Path()).Draft(t.Context()))
	defer draft.Close()
	draft.Name = "key"
	must(draft.Publish())
	return c
}

func viewOf(c *cache.Cache) view.View {
	return view.View{Tree: view.New(c, "/mnt"), ReadView: must(c.ReadView())}
}

// walk returns all nodes by their paths.
func walk(v view.View) map[string]view.Node {
	nodes := map[string]view.Node{}
	var visit func(string, view.Node)
	visit = func(path string, n view.Node) {
		if nodes[path] = n; n.Mode&syscall.S_IFMT == syscall.S_IFDIR {
			for _, child := range must(n.List()) {
				visit(filepath.Join(path, child.Name), child)
			}
		}
	}
	visit("/", must(v.Node(view.RootID)))
	return nodes
}

// appearance is all that a user can see of a node, but for its name and time.
type appearance struct {
	id              view.ID
	mode            uint32
	size            int64
	content, xattrs string
}

func appearanceOf(v view.View, n view.Node) appearance {
	size, _, err := n.Stat()
	a := appearance{id: n.ID, mode: n.Mode, size: must(size, err)}
	switch n.Mode & syscall.S_IFMT {
	case syscall.S_IFREG:
		a.content = string(must(io.ReadAll(must(n.Open()))))
	case syscall.S_IFLNK:
		a.content = must(n.Target(view.Reader{}))
	}
	n = must(v.Node(n.ID)) // The kernel asks for attributes only by id.
	for name := range strings.FieldsFuncSeq(string(n.Xattrs()), func(r rune) bool { return r == 0 }) {
		a.xattrs += name + "=" + must(v.Xattr(n, name)) + " "
	}
	return a
}

func TestTree(t *testing.T) {
	classes := jartest.Compile(t, testenv.JDK(t, 17), "17",
		jartest.File("p/q/A.java", "package p.q; class A { class B {} }"), jartest.File("Top.java", "class Top {}"))
	c := filled(t, classes)
	v := viewOf(c)
	nodes := walk(v)
	delete(nodes, "/stats") // Following a link changes the stats.

	t.Run("every section is filled", func(t *testing.T) {
		for _, section := range v.Sections() {
			if len(must(section.List())) == 0 || !section.ID.Grows() {
				t.Errorf("%s is empty, or does not grow", section.Name)
			}
		}
	})
	t.Run("ids are unique", func(t *testing.T) {
		paths := map[view.ID]string{0: "absent", ^view.ID(0): "go-fuse's own"}
		for path, n := range nodes {
			if other, taken := paths[n.ID]; taken {
				t.Errorf("%s has the id of %s", path, other)
			}
			paths[n.ID] = path
		}
	})
	t.Run("another server finds each node by id and by name", func(t *testing.T) {
		other := viewOf(c)
		for path, n := range nodes {
			want := appearanceOf(v, n)
			if got := appearanceOf(other, must(other.Node(n.ID))); got != want {
				t.Errorf("%s by id:\n got %+v\nwant %+v", path, got, want)
			}
			if path == "/" {
				continue
			}
			parent := must(other.Node(nodes[filepath.Dir(path)].ID))
			if got := appearanceOf(other, must(parent.Lookup(n.Name))); got != want {
				t.Errorf("%s by name:\n got %+v\nwant %+v", path, got, want)
			}
		}
	})
	t.Run("sizes are those of the content", func(t *testing.T) {
		for path, n := range nodes {
			if a := appearanceOf(v, n); a.size != int64(len(a.content)) {
				t.Errorf("%s has size %d and %d bytes", path, a.size, len(a.content))
			}
		}
	})
	t.Run("no folder has a name that it does not list", func(t *testing.T) {
		for path, n := range nodes {
			for _, name := range []string{"absent", "absent.class", strings.Repeat("0", 64) + ".class"} {
				if _, err := n.Lookup(name); !errors.Is(err, cache.ErrNotFound) && !errors.Is(err, syscall.ENOTDIR) {
					t.Errorf("%s/%s: %v", path, name, err)
				}
			}
		}
	})
	t.Run("a file lies among its siblings", func(t *testing.T) {
		for path, n := range nodes {
			if s := n.Siblings; s.Last != 0 {
				if listed := must(nodes[filepath.Dir(path)].List()); len(listed) != int(s.Last-s.First+1) || listed[n.ID-s.First].ID != n.ID {
					t.Errorf("%s is %x in %x", path, n.ID, s)
				}
			}
		}
	})
	t.Run("a cache made anew knows none of the ids", func(t *testing.T) {
		anew := viewOf(filled(t, classes))
		for path, n := range nodes {
			if _, err := anew.Node(n.ID); strings.Count(path, "/") > 1 && !errors.Is(err, cache.ErrNotFound) {
				t.Errorf("%s: %v", path, err)
			}
		}
	})
	t.Run("ids outlive further commits", func(t *testing.T) {
		more := jartest.Compile(t, testenv.JDK(t, 17), "17", jartest.File("p/a/First.java", "package p.a; class First {}"))
		must(c.Add(t.Context(), cache.AddRequest{Paths: []string{jartest.Save(t, t.TempDir()+"/more.jar", jartest.Build(t, more...))}}))
		later := walk(viewOf(c))
		for path, n := range nodes {
			if later[path].ID != n.ID {
				t.Errorf("%s was %x and is %x", path, n.ID, later[path].ID)
			}
		}
	})
}
