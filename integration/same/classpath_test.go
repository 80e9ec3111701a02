package same

import (
	"os"
	"slices"
)

var classPaths = []scenario{
	{"a relative class path follows the working folder", mount17, func(c comparison) {
		args := []string{"-cp", "app.jar:lib.jar", mainClass}
		c.twoJars()
		c.warm(args...)
		other := c.in("other")
		other.Tool("cp", "-p", "../app.jar", ".")
		other.jar("lib.jar", c.library("lib", 2))
		other.Tool("touch", "-r", "../lib.jar", "lib.jar")
		other.warm(args...).shows("library is edition-2", "in "+other.Dir)
		c.same(hit, args...).shows("library is edition-1")
	}},
	{"the first jar that holds a class wins", mount25, func(c comparison) {
		app, a, z := c.jar("app.jar", c.application(1)), c.jar("a.jar", c.library("a", 1)), c.jar("z.jar", c.library("z", 2))
		c.warm("-cp", app+":"+a+":"+z, mainClass).shows("library is edition-1", "who.txt: app a z")
		c.in("other").same(hit, "-cp", app+":"+a+":"+z, mainClass).shows("/other")
		c.warm("-cp", app+":"+z+":"+a, mainClass).shows("library is edition-2", "who.txt: app z a")
	}},
	{"a wildcard is expanded in java's order at every launch", from8, func(c comparison) {
		args := []string{"-cp", "app.jar:lib/*", mainClass}
		c.jar("app.jar", c.application(1))
		for edition, name := range []string{"m.jar", "a.jar", "z.JAR", "c.jar", "ignored.zip"} {
			c.jar("lib/"+name, c.library(name, edition))
		}
		c.provedBy(libraryClass).warm(args...)
		c.jar("lib/b.jar", c.library("new", 9))
		c.same(miss, args...).shows(" new")
	}},
	{"an edit in a folder before the jars is seen", from11, func(c comparison) {
		c.twoJars()
		c.editsAreSeen(jdkClass, "-cp", "classes:app.jar:lib.jar", mainClass)
	}},
	{"an edit in a folder behind the jars is seen", mount25, func(c comparison) {
		c.twoJars()
		c.editsAreSeen(mainClass, "-cp", "app.jar:classes", mainClass)
	}},
	{"an edit in the folder of CLASSPATH is seen", mount17, func(c comparison) {
		c.folder("classes", c.application(1))
		c.with("CLASSPATH=.").editsAreSeenFrom("classes", jdkClass, mainClass)
	}},
	{"an edit in a folder that a manifest names is seen", mount25, func(c comparison) {
		c.jar("app.jar", manifest("Main-Class: app.Main", "Class-Path: classes/ lib.jar"), c.application(1))
		c.jar("lib.jar", c.library("lib", 9))
		c.editsAreSeen(jdkClass, "-jar", "app.jar")
	}},
	{"a class that appears in an empty folder hides the jar's", mount17, func(c comparison) {
		c.twoJars()
		args := []string{"-cp", "app.jar:" + c.in("classes").Dir + ":lib.jar", mainClass}
		c.warm(args...)
		c.folder("classes", c.classes("lib/", 2))
		c.same(hit, args...).shows("library is edition-2")
	}},
	{"jars that a manifest names are watched", from11, func(c comparison) {
		c.jar("app.jar", manifest("Main-Class: app.Main", "Class-Path: patch.jar lib/first.jar"), c.application(1))
		c.jar("lib/first.jar", manifest("Class-Path: second.jar"))
		c.jar("lib/second.jar", c.library("second", 1))
		c = c.provedBy(libraryClass)
		c.warm("-jar", "app.jar")
		c.jar("lib/second.jar", c.library("second", 2))
		c.warm("-jar", "app.jar").shows("library is edition-2")
		c.jar("patch.jar", c.library("patch", 3))
		c.same(miss, "-jar", "app.jar").shows("library is edition-3")
	}},
	{"a missing jar may appear", mount25, func(c comparison) {
		c.twoJars()
		args := []string{"-cp", "app.jar:patch.jar:lib.jar", mainClass}
		c.warm(args...)
		c.jar("patch.jar", c.library("patch", 2))
		c.same(miss, args...).shows("library is edition-2")
	}},
	{"a link to the current release may be switched", mount17, func(c comparison) {
		args := []string{"-jar", "current/app.jar", "check.Inside"}
		for edition, release := range []string{"blue", "green"} {
			c.in(release).appJar(edition)
			c.Tool("touch", "-r", "blue/app.jar", release+"/app.jar")
			c.Must(os.RemoveAll(c.Path("current")))
			c.Must(os.Symlink(release, c.Path("current")))
			c.warm(args...).shows(release + "/app.jar")
		}
	}},
	{"odd file names work", slices.Concat(mount25, older), func(c comparison) {
		if c.feature < 21 { // these archive no class from a path that a URL must escape
			c = c.provedBy(jdkClass)
		}
		odd := c.in(`a "b" 'c' #d %20 $e \f; é`)
		odd.jar("@app, v1", c.application(1))
		odd.jar("-lib\t+ü=.jar", c.library("lib", 1))
		odd.warm("-cp", "./@app, v1:"+odd.Path("-lib\t+ü=.jar"), mainClass)
		if c.feature >= 17 {
			odd.provedBy(mainClass).warm("-jar", odd.jar("my app #1.jar", c.boot(3, 1).entries())).indexed(true)
		}
	}},
	{"a name that is not UTF-8 works or fails as in java", mount17, func(c comparison) {
		c.twoJars()
		c.jar("\xff.jar", c.library("odd", 2))
		args := []string{"-cp", "app.jar:\xff.jar:lib.jar", mainClass}
		for _, c := range []comparison{c, c.with("LANG=C")} {
			plain := c.start(c.java(), args)
			c.launch(plain, anyOutcome, args)
			c.Run("wait")
			c.launch(plain, anyOutcome, args)
		}
	}},
}

func (c comparison) editsAreSeen(witness string, args ...string) {
	c.T.Helper()
	c.editsAreSeenFrom(".", witness, args...)
}

// editsAreSeenFrom runs args in dir while the library in the folder classes changes, which must cost no new archive.
func (c comparison) editsAreSeenFrom(dir, witness string, args ...string) {
	c.T.Helper()
	there := c.in(dir).provedBy(witness)
	c.folder("classes", c.classes("lib/", 1))
	there.warm(args...).shows("library is edition-1")
	c.folder("classes", c.classes("lib/", 2))
	there.same(hit, args...).shows("library is edition-2")
	c.Run("wait")
	c.WantArchives(1)
}
