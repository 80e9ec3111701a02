package same

import (
	"math/rand/v2"
	"slices"
	"strings"
)

var behaviour = []scenario{
	{"an application cannot tell archived classes from loaded ones", from11, func(c comparison) {
		c.jar("app.jar", manifest("Main-Class: app.Main", "Class-Path: lib.jar", "Implementation-Version: 1.2"), c.application(1))
		c.jar("lib.jar", manifest("Implementation-Version: 3.4", "", "Name: lib/", "Sealed: true"), c.library("lib", 1))
		inside := func(options ...string) []string {
			return append(app("Inside", options...), "check.Packages", "check.Modules")
		}
		r := c.warm(inside()...).shows("app version 1.2 sealed false", "lib version 3.4 sealed true", "asserting false", "who.txt: app lib")
		c.WantEqual("classes were linked ahead of time", strings.Contains(r.log, "Using AOT-linked classes: true"), c.feature >= 25)
		c.same(hit, inside("-ea")...).shows("asserting true, in the JDK false")
		c.same(hit, inside("-ea:check...")...).shows("asserting true")
		c.fitted(inside("-esa")...).shows("in the JDK true")
	}},
	{"a shared package is described by the jar that is used first", mount25, func(c comparison) {
		c.jar("app.jar", manifest("Implementation-Version: 1.2"), c.application(1), c.classes("lib/Extra", 1))
		c.jar("lib.jar", manifest("Implementation-Version: 3.4"), c.classes("lib/Library", 1))
		args := []string{"-cp", "app.jar:lib.jar", mainClass, "check.Packages"}
		c.warm(args...).shows("lib version 3.4")

		c.jar("lib.jar", manifest("Sealed: true"), c.classes("lib/Library", 1))
		c.exiting(1).warm(args...).shows("sealing violation")
	}},
	{"an application may always define a class that its jar holds too", mount17, func(c comparison) {
		c.patchingJar()
		c.warm("-Dpatch", "-jar", "app.jar", "app.patch.Defined").shows("the class is replaced")
	}},
	{"an application may define a class that it used to load", mount25, func(c comparison) {
		c.patchingJar()
		c.warm("-jar", "app.jar", "app.patch.Defined").shows("the class is pristine")
		c.same(hit, "-Dpatch", "-jar", "app.jar", "app.patch.Defined").shows("the class is replaced")
	}},
	{"failures look the same", mount25, func(c comparison) {
		c.appJar(1)
		c.exiting(42).warm(app("Exit")...).shows("leaving")
		c = c.exiting(1)
		c.same(hit, app("Fail")...).shows(`Exception in thread "main"`, "as asked")
		c.same(fallback, "-jar", "absent.jar")
		c.same(fallback, "-jar", c.Write("text.jar", "no zip"))
		c.same(miss, "-cp", "app.jar", "app.Absent")
		// These JVMs load no class that could prove an outcome.
		for _, option := range []string{"-XX:+NoSuchFlag", "-Xmx1k", "--no-such-option", "-XX:+PrintInlining"} {
			c.start(c.launcher(), app("Exit", option)).equals(c.plain(app("Exit", option)))
		}
	}},
	{"binary data passes through untouched", from11, func(c comparison) {
		data := make([]byte, 1<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
		c = c.reading(string(data))
		path, args := c.appJar(1), app("Echo")
		if r := c.warm(args...); !strings.HasSuffix(r.Stdout, string(data)) {
			c.T.Error("the data did not come back")
		}

		// The jar changes between the launcher's look at it and the JVM's, which refuses the archive.
		command, _, _ := strings.Cut(c.Run(slices.Concat([]string{"explain"}, c.logging(args))...), "\n")
		c.Write(path, "#"+c.Read(path))
		r := c.start([]string{"bash", "-c", command}, nil)
		r.equals(c.plain(args))
		if !strings.Contains(command, "SharedArchiveFile") || !strings.Contains(r.log, mainClass+" source: file:") {
			c.T.Errorf("no archive was refused by %s", command)
		}
	}},
	{"the user's logging still works", from11, func(c comparison) {
		c.appJar(1)
		const log = "-Xlog:gc:stdout:level,tags" // without times
		args := []string{"-XX:+UseSerialGC", "-jar", "app.jar"}
		c.warm(append([]string{log}, args...)...).shows("[info][gc] Using Serial")
		for _, variable := range optionVariables {
			c.with(variable+"="+log).same(hit, args...).shows("[info][gc] Using Serial")
		}
	}},
}
