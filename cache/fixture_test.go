package cache_test

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/jar/jartest"
)

// Each of fixtures must open in every later version of classfs. They hold every kind of record.
var fixtures = []string{"testdata/format1.cfs", "testdata/format2.cfs"}

var writeFixture = flag.Bool("write-fixture", false, "write the fixture; only for a new format, under a new name")

func makeFixture(t *testing.T, fixture string) {
	c, dir := ct.New(t), t.TempDir()
	ct.Rewrite(t, dir+"/app.jar", fatJar(t, "1", jartest.Nested(t, "lib.jar", ct.Class("lib/Util", ""), jartest.File("lib/notes.txt", "notes")))...)
	jartest.Save(t, dir+"/config/app.properties", []byte("port=8080\n"))
	added := ct.Must(c.Add(t.Context(), cache.AddRequest{Paths: []string{dir + "/app.jar", dir + "/config"}, Keep: true}))
	ct.OK(t, c.Derive(t.Context(), cache.Derivation{Name: "woven", About: "an example", Entries: map[string][]byte{"key": []byte("value")}}))
	ct.Publish(t, c, cache.Archive{
		SpecKey: "slot", App: "app", Version: added.Version.ID, Classes: 1, About: "an example", Flag: "-XX:SharedArchiveFile=", Args: []string{"app.Main"},
		Inputs: []cache.Input{{Source: cache.Source{Path: "/srv/example/agent.jar", Stamp: cache.Stamp{Size: 1, Mtime: 2, Ctime: 3, Inode: 4}}}},
	}, strings.Repeat("image", 40_000))
	ct.AddVM(t, c, "jdk")
	ct.OK(t, c.Relocate(t.Context(), dir, "/srv/example"))
	compact(t, c)
	ct.OK(t, c.Fill(t.Context(), classNames(100))) // This many classes give the index a branch.
	ct.OK(t, c.SetLimits(t.Context(), cache.Limits{Soft: 1 << 30, Hard: 2 << 30}))
	jartest.Save(t, fixture, []byte(readFile(c.Path())))
}

// describe lists all that a cache serves, one fact to a line.
func describe(s *cache.ReadView) (facts []string, err error) {
	note := func(failure error, fact ...any) {
		if err = errors.Join(err, failure); failure == nil && fact != nil {
			facts = append(facts, strings.TrimSpace(fmt.Sprintln(fact...)))
		}
	}
	blob := func(name string, id cache.ID) {
		b, err := s.ReadAll(id)
		note(err, name, cache.Digest(sha256.Sum256(b)).Short())
	}
	tree := func(name string, id cache.ID) {
		files, err := contents(s, id)
		note(err)
		for path, body := range files {
			note(nil, name+"/"+path, strconv.Quote(body[:min(len(body), 24)]), len(body))
		}
	}
	each(s.Jars(), note, func(j *cache.Jar) { blob(j.Path(), j.Blob); tree(j.Path()+"!", j.Tree) })
	each(s.VMs(), note, func(vm *cache.VM) { tree(vm.Path(), vm.Tree) })
	each(s.Classpaths(), note, func(p *cache.Classpath) { note(nil, "classpath", p.Name, p.Paths, p.Keep, p.Derived, p.Version) })
	each(s.Versions(), note, func(v *cache.Version) { note(nil, "version", v.ID, v.Name, v.MainClass, origins(v, "/srv")) })
	each(s.Archives(), note, func(a *cache.Archive) {
		blob(a.Path(), a.Image.Blob)
		note(nil, "archive", a.SpecKey, a.App, a.Version, a.Inputs, a.Classes, a.About, a.Flag, a.Args)
	})
	note(s.EachROMClass(func(name string, class cache.Content) {
		if !strings.HasPrefix(name, "org/") {
			blob("rom/"+name, class.Blob)
		}
	}))
	slices.Sort(facts)
	return facts, err
}

func each[T any](table cache.Table[T], note func(error, ...any), visit func(*T)) {
	all, err := table.All()
	note(err)
	for _, object := range all {
		visit(object)
	}
}

func TestTheFixturesOpenIntact(t *testing.T) {
	for i, fixture := range fixtures {
		t.Run(fixture, func(t *testing.T) { checkFixture(t, fixture, *writeFixture && i == len(fixtures)-1) })
	}
}

func checkFixture(t *testing.T, fixture string, write bool) {
	if write {
		makeFixture(t, fixture)
	}
	c := openCopy(t, t.TempDir(), []byte(readFile(fixture)))
	defer c.Close()
	ct.Verify(t, c)
	facts := strings.Join(ct.Must(describe(ct.Now(c))), "\n") + "\n"
	if write {
		jartest.Save(t, fixture+".txt", []byte(facts))
	}
	ct.Equal(t, "content", facts, readFile(fixture+".txt"))
	ct.Equal(t, "limits", ct.Must(ct.Now(c).Limits()), cache.Limits{Soft: 1 << 30, Hard: 2 << 30})
	ct.Equal(t, "the kept main class", ct.Must(c.Current(t.Context(), "app")).MainClass, "app.Main")
	ct.Equal(t, "new classes in a jar of known ones", ct.Add(t, c, ct.Jar(t, "more.jar", ct.Class("lib/Util", ""))).NewClasses, 0)
	ct.Verify(t, c)
}
