package same

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var changes = []scenario{
	{"a rebuilt jar runs its new code", slices.Concat(from8, mount25), func(c comparison) {
		args := []string{"-jar", "app.jar", "two words", "", "-Xshare:off", "@app.jar"}
		c.appJar(1)
		c.warm(args...).shows("main is edition-1", "[two words, , -Xshare:off, @app.jar]")
		c.jar("new.jar", manifest("Main-Class: app.Main"), c.application(2), c.library("more", 2))
		c.Must(os.Rename(c.Path("new.jar"), c.Path("app.jar")))
		c.warm(args...).shows("main is edition-2")
	}},
	{"a change that keeps size and time is seen", from11, func(c comparison) {
		path := c.appJar(1)
		before, err := os.Stat(path)
		c.Must(err)
		c.warm("-jar", path)
		c.appJar(2)
		c.Must(os.Chtimes(path, before.ModTime(), before.ModTime()))
		if after, _ := os.Stat(path); after.Size() != before.Size() {
			c.T.Fatal("the editions differ in size")
		}
		c.warm("-jar", path).shows("main is edition-2")
	}},
	{"a jar with new times or in a new place needs no training run", mount25, func(c comparison) {
		c.appJar(1)
		c.warm("-jar", "app.jar")
		c.Must(os.Chtimes(c.Path("app.jar"), time.Unix(0, 0), time.Unix(0, 0)))
		c.Run("prepare", "--", "-jar", "app.jar")
		c.same(hit, "-jar", "app.jar")

		moved := c.copiedElsewhere("app.jar")
		moved.Run("prepare", "--", "-jar", "app.jar")
		moved.same(hit, "-jar", "app.jar")
	}},
	{"a fat jar hits whatever its times and its place", mount17, func(c comparison) {
		path := c.bootJar(c.boot(3, 1))
		c.warm("-jar", path).indexed(true)
		c.Must(os.Chtimes(path, time.Unix(0, 0), time.Unix(0, 0)))
		c.same(hit, "-jar", path)
		c.same(hit, "-jar", c.Write("other/app.jar", c.Read(path)))
		if !c.mounted { // as when an image is built: the same paths, all with new times
			dir := filepath.Dir(c.Cache)
			c.Must(os.Rename(dir, dir+".old"))
			c.Tool("cp", "-r", dir+".old", dir)
			c.same(hit, "-jar", path)
		}

		moved := c.copiedElsewhere("app.jar")
		moved.same(anyOutcome, "-jar", "app.jar").indexed(true)
		moved.Run("wait")
		moved.same(hit, "-jar", "app.jar")
	}},
	{"a custom loader's jar is archived until it changes", mount25, func(c comparison) {
		c = c.provedBy("lib.Extra")
		c.appJar(1)
		plugin := func(state string) string {
			content := c.library("plugin", 1)
			for i := range content {
				content[i].Body = strings.ReplaceAll(content[i].Body, "pristine", state)
			}
			c.jar("plugin.jar", content)
			return "its extra is " + state
		}
		want := plugin("original")
		c.warm(app("Plugin")...).shows(want)
		want = plugin("replaced")
		c.same(miss+".changed", app("Plugin")...).shows(want)
		c.Run("wait")
		c.same(hit, app("Plugin")...).shows(want)
		want = plugin("upgraded")
		c.trained(false, app("Plugin")...).shows(want)
	}},
}

// copiedElsewhere copies a file and the cache to another folder, without their times.
func (c comparison) copiedElsewhere(name string) comparison {
	c.Tool("cp", "-r", name, filepath.Dir(c.Cache), c.in("elsewhere").Dir)
	c = c.in("elsewhere")
	c.Workspace = c.WithCache(c.Path("cache", filepath.Base(c.Cache)))
	c.root = c.Sidecar()
	return c
}
