package same

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
)

var behaviour = []scenario{
	{"an application cannot tell archived classes from loaded ones", from11, func(s stage) {
		s.jar("app.jar", manifest("Main-Class: app.Main", "Class-Path: lib.jar", "Implementation-Version: 1.2"), s.application(1))
		s.jar("lib.jar", manifest("Implementation-Version: 3.4", "", "Name: lib/", "Sealed: true"), s.library("lib", 1))
		inside := func(options ...string) []string {
			return append(app("Inside", options...), "check.Packages", "check.Modules")
		}
		r := s.warm(inside()...).shows("app version 1.2 sealed false", "lib version 3.4 sealed true", "asserting false", "who.txt: app lib")
		if linked := strings.Contains(r.log, "Using AOT-linked classes: true"); linked != (s.feature >= 25) {
			s.T.Errorf("classes were linked ahead of time: %t", linked)
		}
		s.same(hit, inside("-ea")...).shows("asserting true, in the JDK false")
		s.same(hit, inside("-ea:check...")...).shows("asserting true")
		s.fitted(inside("-esa")...).shows("in the JDK true")
	}},
	{"a shared package is described by the jar that is used first", mount25, func(s stage) {
		s.jar("app.jar", manifest("Implementation-Version: 1.2"), s.application(1), s.classes("lib/Extra", 1))
		s.jar("lib.jar", manifest("Implementation-Version: 3.4"), s.classes("lib/Library", 1))
		args := []string{"-cp", "app.jar:lib.jar", mainClass, "check.Packages"}
		s.warm(args...).shows("lib version 3.4")

		s.jar("lib.jar", manifest("Sealed: true"), s.classes("lib/Library", 1))
		s.exiting(1).warm(args...).shows("sealing violation")
	}},
	{"an application may always define a class that its jar holds too", mount17, func(s stage) {
		s.patchingJar()
		s.warm("-Dpatch", "-jar", "app.jar", "app.patch.Defined").shows("the class is replaced")
	}},
	{"an application may define a class that it used to load", mount25, func(s stage) {
		s.patchingJar()
		s.warm("-jar", "app.jar", "app.patch.Defined").shows("the class is pristine")
		s.same(hit, "-Dpatch", "-jar", "app.jar", "app.patch.Defined").shows("the class is replaced")
	}},
	{"failures look the same", mount25, func(s stage) {
		s.appJar(1)
		s.exiting(42).warm(app("Exit")...).shows("leaving")
		s = s.exiting(1)
		s.same(hit, app("Fail")...).shows(`Exception in thread "main"`, "as asked")
		s.same(fallback, "-jar", "absent.jar")
		s.same(fallback, "-jar", s.write("text.jar", "no zip"))
		s.same(miss, "-cp", "app.jar", "app.Absent")
		// These JVMs load no class that could prove an outcome.
		for _, option := range []string{"-XX:+NoSuchFlag", "-Xmx1k", "--no-such-option", "-XX:+PrintInlining"} {
			s.start(s.launcher(), app("Exit", option)).equals(s.plain(app("Exit", option)))
		}
	}},
	{"binary data passes through untouched", from11, func(s stage) {
		data := make([]byte, 1<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
		s = s.reading(string(data))
		path, args := s.appJar(1), app("Echo")
		if r := s.warm(args...); !strings.HasSuffix(r.Stdout, string(data)) {
			s.T.Error("the data did not come back")
		}

		// The jar changes between the launcher's look at it and the JVM's, which refuses the archive.
		command, _, _ := strings.Cut(s.Run(slices.Concat([]string{"explain"}, s.logging(args))...), "\n")
		s.must(os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
		r := s.start([]string{"bash", "-c", command}, nil)
		r.equals(s.plain(args))
		if !strings.Contains(command, "SharedArchiveFile") || !strings.Contains(r.log, mainClass+" source: file:") {
			s.T.Errorf("no archive was refused by %s", command)
		}
	}},
	{"the user's logging still works", from11, func(s stage) {
		s.appJar(1)
		const log = "-Xlog:gc:stdout:level,tags" // without times
		args := []string{"-XX:+UseSerialGC", "-jar", "app.jar"}
		s.warm(append([]string{log}, args...)...).shows("[info][gc] Using Serial")
		for _, variable := range optionVariables {
			s.with(variable+"="+log).same(hit, args...).shows("[info][gc] Using Serial")
		}
	}},
}
