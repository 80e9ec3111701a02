package same

import (
	"slices"
	"strings"

	"classfs/jar/jartest"
)

const lookupsClass = "check.Lookups"

// lookups has a fat jar's loader asked about all its entries: cold, warm, and after a redeploy.
func (c comparison) lookups(file string, content entries, options ...string) run {
	c.T.Helper()
	c = c.quick().provedBy(lookupsClass)
	classes := "BOOT-INF/classes/"
	if strings.HasSuffix(file, ".war") {
		classes = "WEB-INF/classes/"
	}
	content = slices.Concat(content, jartest.Under(classes, c.classes("check/Lookups", 0)...))
	for i, e := range content {
		if before, after, ok := strings.Cut(e.Body, "Start-Class: "); ok && e.Name == "META-INF/MANIFEST.MF" {
			content[i].Body = before + "Start-Class: " + lookupsClass + after[strings.IndexAny(after, "\r\n"):]
		}
	}
	args := slices.Concat(options, []string{"-jar", c.jar(file, content)})
	c.warm(args...).indexed(true)
	if frames := c.Read("frames"); !strings.Contains(frames, "classfs.fatjar.Classes.find") || strings.Contains(frames, "realLoadClass") {
		c.T.Errorf("the index did not answer for a missing class: %s", frames)
	}
	c.jar(file, content, jartest.Under(classes, jartest.File("new.txt", "after the redeploy")))
	return c.same(redeployed, args...).indexed(true).shows("new.txt: jar:")
}

// extra returns the class Extra, moved to a package of three letters, with a state of eight.
func (c comparison) extra(pkg, state string) entries {
	e := c.classes("lib/Extra", 0)[0]
	replace := strings.NewReplacer("lib/Extra", pkg+"/Extra", "pristine", state).Replace
	return entries{{Name: pkg + "/"}, jartest.File(replace(e.Name), replace(e.Body))}
}

// oddJar returns a fat jar with every case that versions of Spring Boot could resolve differently.
func (c comparison) oddJar(loader, launcher string) entries {
	versioned := func(version string, content entries) entries {
		return jartest.Under("META-INF/versions/"+version+"/", content...)
	}
	library := func(name string, parts ...entries) jartest.Entry {
		return jartest.Nested(c.T, name, slices.Concat(parts...)...)
	}
	titled := func(title string, more ...string) entries {
		return manifest(append([]string{"Implementation-Title: " + title}, more...)...)
	}
	unpacked := library("unpacked.jar", titled("unpacked"), c.extra("unp", "unpacked"), who("unpacked"))
	unpacked.Comment = "UNPACK:" + strings.Repeat("0", 40)
	f := fat{
		launcher: "org.springframework.boot.loader." + launcher,
		root:     slices.Concat(c.loaderOf(loader), c.extra("top", "the root"), who("root")),
		classes: slices.Concat(c.extra("own", "own code"), c.extra("top", "shadowed"), who("app"), titled("classes", "Multi-Release: true"),
			versioned("11", who("app 11")), versioned("11", c.extra("own", "own 11.0"))),
		libs: entries{
			library("first.jar", titled("first", "", "Name: two/", "Implementation-Version: 2"), c.extra("one", "first..."), c.extra("two", "first..."), c.extra("mis", "first..."), who("first")),
			library("second.jar", titled("second"), c.extra("one", "second.."), who("second"),
				entries{jartest.File("a b", "space"), jartest.File("ü", "umlaut"), jartest.File("empty", ""), jartest.File("large", strings.Repeat("x", 2<<20))},
				entries{jartest.File("both", "file"), {Name: "both/"}, jartest.File("twice", "1"), jartest.File("twice", "2"), jartest.File("java/sql/Date.class", "")}),
			library("bare.jar", c.extra("bar", "no title"), entries{jartest.File("bad/Broken.class", "not a class")}),
			library("flat.jar", titled("flat"), c.extra("fla", "no dirs.")[1:]),
			library("sealed.jar", titled("sealed", "Sealed: true"), c.extra("sea", "sealed..")),
			library("breaker.jar", titled("breaker"), entries{{Name: "sea/"}, jartest.File("sea/Other.class", c.extra("sea", "breaker.")[1].Body)}),
			library("versions.jar", titled("versions", "Multi-Release: false"), c.extra("mul", "base 8.0"), who("base"),
				versioned("8", entries{jartest.File("eight", "8")}), versioned("9", c.extra("mul", "for 9.00")), versioned("17", c.extra("mul", "for 17.0")),
				versioned("99", c.extra("mul", "for 99.0")), versioned("11", c.extra("new", "only 11+")), versioned("10", entries{{Name: "hollow/"}}),
				versioned("011", who("zero")), versioned("9", entries{jartest.File("META-INF/late", "late")})),
			library("single.jar", titled("single"), c.extra("sin", "base 8.0"), versioned("9", c.extra("sin", "ignored."))),
			library("my library ü.jar", titled("spaces"), c.extra("spa", "spaces.."), who("spaces")),
			unpacked,
		},
	}
	return f.entries()
}

// loaderOf returns Spring Boot's loader from an application or a library.
func (c comparison) loaderOf(artifact string) entries {
	return slices.Concat(jartest.Read(c.T, c.artifact(artifact), "org/"), jartest.Read(c.T, c.artifact(artifact), "META-INF/services/"))
}

func oddLookups(loader, launcher string, on ...setting) scenario {
	return scenario{"odd entries under " + launcher + " of " + loader, on, func(c comparison) {
		var options []string
		if strings.HasSuffix(launcher, "PropertiesLauncher") {
			c.jar("plugins/plugin.jar", manifest("Implementation-Title: plugin"), c.extra("one", "a plugin"), who("plugin"))
			c.folder("plugins", who("folder"))
			options = []string{"-Dloader.path=plugins"}
			if launcher != "PropertiesLauncher" { // Older ones cannot change the order of the libraries.
				options[0] += ",BOOT-INF/lib/second.jar"
			}
		}
		c.lookups("app.jar", c.oddJar(loader, launcher), options...).shows("sealing violation", "unpacked")
	}}
}

func realLookups(file string, on setting, options ...string) scenario {
	return scenario{"every entry of " + file, []setting{on}, func(c comparison) {
		c.lookups(file, jartest.Read(c.T, c.artifact(file), ""), options...).shows("springframework/")
	}}
}

// moreLookups repeat the first of lookups with other jars and other versions of the loader.
var moreLookups = []scenario{
	realLookups("boot2.jar", setting{11, false}, "-Devery=8"),
	realLookups("boot3.jar", setting{17, true}),
	realLookups("s3mock.jar", setting{21, false}, "-Devery=60"),
	oddLookups("loader-2.0.jar", "JarLauncher", setting{11, false}),
	oddLookups("boot2.jar", "JarLauncher", setting{17, false}),
	oddLookups("loader-3.1.jar", "PropertiesLauncher", setting{25, false}),
	oddLookups("loader-classic.jar", "launch.JarLauncher", setting{21, false}),
	oddLookups("loader-4.1.jar", "launch.JarLauncher", setting{25, false}),
	oddLookups("sample.jar", "launch.JarLauncher", setting{25, true}),
	oddLookups("sample.jar", "launch.PropertiesLauncher", setting{17, false}),
}

var lookups = []scenario{
	realLookups("boot4-war.war", setting{25, true}, "-Devery=10"),
	oddLookups("loader-2.3.jar", "PropertiesLauncher", setting{11, true}),
	oddLookups("loader-3.2.jar", "launch.JarLauncher", setting{17, false}),
	oddLookups("boot3.jar", "launch.PropertiesLauncher", setting{21, true}),
	{"an application may change its loader, or make another", mount17, func(c comparison) {
		c.jar("plugin.jar", c.extra("lib", "a plugin"), who("plugin"))
		c.bootJar(c.boot(3, 1))
		open := "--add-opens=java.base/java.net=ALL-UNNAMED"
		c.warm(app("Later", open)...).shows("extra is pristine", "copies 3")
		for deed, want := range map[string]string{
			"add": "copies 4", "another": "extra is a plugin", "close": "it finds null", "extend": "ExecutableArchiveLauncher 2",
		} {
			c.same(hit, app("Later", open, "-Ddeed="+deed)...).indexed(true).shows(want)
		}
	}},
	{"a running fat jar needs nothing more of the cache", []setting{{17, false}, {25, false}}, func(c comparison) {
		c.bootJar(c.boot(3, 1))
		args := app("Later", "-Ddeed=remove")
		plain := c.plain(args).shows("extra is pristine")
		c.start(c.launcher(), args).indexed(true).equals(plain)
		c.warm(app("Later")...)
		c.launch(plain, hit, args).indexed(true)
		c.same(hit, app("Later")...).indexed(true)
		c.Run("wait")
		c.WantContains(c.Run(append([]string{"explain"}, app("Later")...)...), "-Dclassfs.rom=")
	}},
	{"a fat jar that updates itself keeps its code, and its child gets the new", from11, func(c comparison) {
		for _, major := range []int{2, 3}[:min(c.feature/17+1, 2)] {
			update := c.boot(major, 2)
			update.libs[0] = jartest.Nested(c.T, "z.jar", slices.Concat(c.classes("lib/Library", 5), c.extra("lib", "upgraded")[1:])...)
			c.jar("update.jar", update.entries())
			c.fitted("-jar", c.bootJar(c.boot(major, 1)))
			c.Run("wait")
			args := app("Later", "-Ddeed=update")
			plain := c.plain(args).shows("main is edition-2", "extra is upgraded", "extra is pristine")
			c.bootJar(c.boot(major, 1))
			c.launch(plain, hit, args)
		}
	}},
}
