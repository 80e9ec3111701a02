package same

import (
	"os"
	"slices"
)

var classPaths = []scenario{
	{"a relative class path follows the working folder", mount17, func(s stage) {
		args := []string{"-cp", "app.jar:lib.jar", mainClass}
		s.twoJars()
		s.warm(args...)
		other := s.in("other")
		other.tool("cp", "-p", "../app.jar", ".")
		other.jar("lib.jar", s.library("lib", 2))
		other.tool("touch", "-r", "../lib.jar", "lib.jar")
		other.warm(args...).shows("library is edition-2", "in "+other.Dir)
		s.same(hit, args...).shows("library is edition-1")
	}},
	{"the first jar that holds a class wins", mount25, func(s stage) {
		app, a, z := s.jar("app.jar", s.application(1)), s.jar("a.jar", s.library("a", 1)), s.jar("z.jar", s.library("z", 2))
		s.warm("-cp", app+":"+a+":"+z, mainClass).shows("library is edition-1", "who.txt: app a z")
		s.in("other").same(hit, "-cp", app+":"+a+":"+z, mainClass).shows("/other")
		s.warm("-cp", app+":"+z+":"+a, mainClass).shows("library is edition-2", "who.txt: app z a")
	}},
	{"a wildcard is expanded in java's order at every launch", from8, func(s stage) {
		args := []string{"-cp", "app.jar:lib/*", mainClass}
		s.jar("app.jar", s.application(1))
		for edition, name := range []string{"m.jar", "a.jar", "z.JAR", "c.jar", "ignored.zip"} {
			s.jar("lib/"+name, s.library(name, edition))
		}
		s.provedBy(libraryClass).warm(args...)
		s.jar("lib/b.jar", s.library("new", 9))
		s.same(miss, args...).shows(" new")
	}},
	{"an edit in a folder before the jars is seen", from11, func(s stage) {
		s.twoJars()
		s.editsAreSeen(jdkClass, "-cp", "classes:app.jar:lib.jar", mainClass)
	}},
	{"an edit in a folder behind the jars is seen", mount25, func(s stage) {
		s.twoJars()
		s.editsAreSeen(mainClass, "-cp", "app.jar:classes", mainClass)
	}},
	{"an edit in the folder of CLASSPATH is seen", mount17, func(s stage) {
		s.folder("classes", s.application(1))
		s.with("CLASSPATH=.").editsAreSeenFrom("classes", jdkClass, mainClass)
	}},
	{"an edit in a folder that a manifest names is seen", mount25, func(s stage) {
		s.jar("app.jar", manifest("Main-Class: app.Main", "Class-Path: classes/ lib.jar"), s.application(1))
		s.jar("lib.jar", s.library("lib", 9))
		s.editsAreSeen(jdkClass, "-jar", "app.jar")
	}},
	{"a class that appears in an empty folder hides the jar's", mount17, func(s stage) {
		s.twoJars()
		args := []string{"-cp", "app.jar:" + s.in("classes").Dir + ":lib.jar", mainClass}
		s.warm(args...)
		s.folder("classes", s.classes("lib/", 2))
		s.same(hit, args...).shows("library is edition-2")
	}},
	{"jars that a manifest names are watched", from11, func(s stage) {
		s.jar("app.jar", manifest("Main-Class: app.Main", "Class-Path: patch.jar lib/first.jar"), s.application(1))
		s.jar("lib/first.jar", manifest("Class-Path: second.jar"))
		s.jar("lib/second.jar", s.library("second", 1))
		s = s.provedBy(libraryClass)
		s.warm("-jar", "app.jar")
		s.jar("lib/second.jar", s.library("second", 2))
		s.warm("-jar", "app.jar").shows("library is edition-2")
		s.jar("patch.jar", s.library("patch", 3))
		s.same(miss, "-jar", "app.jar").shows("library is edition-3")
	}},
	{"a missing jar may appear", mount25, func(s stage) {
		s.twoJars()
		args := []string{"-cp", "app.jar:patch.jar:lib.jar", mainClass}
		s.warm(args...)
		s.jar("patch.jar", s.library("patch", 2))
		s.same(miss, args...).shows("library is edition-2")
	}},
	{"a link to the current release may be switched", mount17, func(s stage) {
		args := []string{"-jar", "current/app.jar", "check.Inside"}
		for edition, release := range []string{"blue", "green"} {
			s.in(release).appJar(edition)
			s.tool("touch", "-r", "blue/app.jar", release+"/app.jar")
			s.must(os.RemoveAll(s.Path("current")))
			s.must(os.Symlink(release, s.Path("current")))
			s.warm(args...).shows(release + "/app.jar")
		}
	}},
	{"odd file names work", slices.Concat(mount25, older), func(s stage) {
		if s.feature < 21 { // these archive no class from a path that a URL must escape
			s = s.provedBy(jdkClass)
		}
		odd := s.in(`a "b" 'c' #d %20 $e \f; é`)
		odd.jar("@app, v1", s.application(1))
		odd.jar("-lib\t+ü=.jar", s.library("lib", 1))
		odd.warm("-cp", "./@app, v1:"+odd.Path("-lib\t+ü=.jar"), mainClass)
		if s.feature >= 17 {
			odd.provedBy(mainClass).warm("-jar", odd.jar("my app #1.jar", s.boot(3, 1).entries())).indexed(true)
		}
	}},
	{"a name that is not UTF-8 works or fails as in java", mount17, func(s stage) {
		s.twoJars()
		s.jar("\xff.jar", s.library("odd", 2))
		args := []string{"-cp", "app.jar:\xff.jar:lib.jar", mainClass}
		for _, s := range []stage{s, s.with("LANG=C")} {
			oracle := s.start(s.java(), args)
			s.launch(oracle, anyOutcome, args)
			s.Run("wait")
			s.launch(oracle, anyOutcome, args)
		}
	}},
}

func (s stage) editsAreSeen(witness string, args ...string) {
	s.T.Helper()
	s.editsAreSeenFrom(".", witness, args...)
}

// editsAreSeenFrom runs args in dir while the library in the folder classes changes, which must cost no new archive.
func (s stage) editsAreSeenFrom(dir, witness string, args ...string) {
	s.T.Helper()
	there := s.in(dir).provedBy(witness)
	s.folder("classes", s.classes("lib/", 1))
	there.warm(args...).shows("library is edition-1")
	s.folder("classes", s.classes("lib/", 2))
	there.same(hit, args...).shows("library is edition-2")
	s.Run("wait")
	if n := s.Stats().AOTArchives; n != 1 {
		s.T.Errorf("%d archives were built, want 1", n)
	}
}
