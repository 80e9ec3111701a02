package same

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/cache"
)

var changes = []scenario{
	{"a rebuilt jar runs its new code", slices.Concat(from8, mount25), func(s stage) {
		args := []string{"-jar", "app.jar", "two words", "", "-Xshare:off", "@app.jar"}
		s.appJar(1)
		s.warm(args...).shows("main is edition-1", "[two words, , -Xshare:off, @app.jar]")
		s.jar("new.jar", manifest("Main-Class: app.Main"), s.application(2), s.library("more", 2))
		s.must(os.Rename(s.Path("new.jar"), s.Path("app.jar")))
		s.warm(args...).shows("main is edition-2")
	}},
	{"a change that keeps size and time is seen", from11, func(s stage) {
		path := s.appJar(1)
		before, err := os.Stat(path)
		s.must(err)
		s.warm("-jar", path)
		s.appJar(2)
		s.must(os.Chtimes(path, before.ModTime(), before.ModTime()))
		if after, _ := os.Stat(path); after.Size() != before.Size() {
			s.T.Fatal("the editions differ in size")
		}
		s.warm("-jar", path).shows("main is edition-2")
	}},
	{"a jar with new times or in a new place needs no training run", mount25, func(s stage) {
		s.appJar(1)
		s.warm("-jar", "app.jar")
		s.must(os.Chtimes(s.Path("app.jar"), time.Unix(0, 0), time.Unix(0, 0)))
		s.Run("prepare", "--", "-jar", "app.jar")
		s.same(hit, "-jar", "app.jar")

		moved := s.copiedElsewhere("app.jar")
		moved.Run("prepare", "--", "-jar", "app.jar")
		moved.same(hit, "-jar", "app.jar")
	}},
	{"a fat jar hits whatever its times and its place", mount17, func(s stage) {
		path := s.bootJar(s.boot(3, 1))
		s.warm("-jar", path).indexed(true)
		s.must(os.Chtimes(path, time.Unix(0, 0), time.Unix(0, 0)))
		s.same(hit, "-jar", path)
		s.same(hit, "-jar", s.write("other/app.jar", s.read(path)))
		if !s.mounted { // as when an image is built: the same paths, all with new times
			dir := filepath.Dir(s.Cache)
			s.must(os.Rename(dir, dir+".old"))
			s.tool("cp", "-r", dir+".old", dir)
			s.same(hit, "-jar", path)
		}

		moved := s.copiedElsewhere("app.jar")
		moved.same(anyOutcome, "-jar", "app.jar").indexed(true)
		moved.Run("wait")
		moved.same(hit, "-jar", "app.jar")
	}},
	{"a custom loader's jar is archived until it changes", mount25, func(s stage) {
		s = s.provedBy("lib.Extra")
		s.appJar(1)
		plugin := func(state string) string {
			content := s.library("plugin", 1)
			for i := range content {
				content[i].Body = strings.ReplaceAll(content[i].Body, "pristine", state)
			}
			s.jar("plugin.jar", content)
			return "its extra is " + state
		}
		want := plugin("original")
		s.warm(app("Plugin")...).shows(want)
		want = plugin("replaced")
		s.same(miss+".changed", app("Plugin")...).shows(want)
		s.Run("wait")
		s.same(hit, app("Plugin")...).shows(want)
		want = plugin("upgraded")
		s.trained(false, app("Plugin")...).shows(want)
	}},
}

// copiedElsewhere copies a file and the cache to another folder, without their times.
func (s stage) copiedElsewhere(name string) stage {
	s.tool("cp", "-r", name, filepath.Dir(s.Cache), s.in("elsewhere").Dir)
	s = s.in("elsewhere")
	s.Cache = s.Path("cache", filepath.Base(s.Cache))
	s.root = cache.SidecarPath(s.Cache)
	return s.with("CLASSFS_CACHE=" + s.Cache)
}
