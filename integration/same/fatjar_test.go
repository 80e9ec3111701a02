package same

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"classfs/integration/harness"
	"classfs/jar/jartest"
)

// A fat is the test application behind a real Spring Boot launcher.
type fat struct {
	launcher            string
	root, classes, libs entries
}

// boot returns an edition of the application for a major version of Spring Boot, with two
// libraries that hold the same class.
func (c comparison) boot(major, edition int) fat {
	const loader = "org.springframework.boot.loader."
	from, launcher := "boot3.jar", loader+"launch.JarLauncher"
	switch major {
	case 2:
		from, launcher = "boot2.jar", loader+"JarLauncher"
	case 4:
		from, launcher = "boot4-properties.jar", loader+"launch.PropertiesLauncher"
	}
	return fat{
		launcher: launcher,
		root:     c.loaderOf(from),
		classes:  slices.Concat(entries{{Name: "app/"}}, c.classes("app/Main", edition), who("app")),
		libs: entries{
			jartest.Nested(c.T, "z.jar", slices.Concat(manifest("Implementation-Version: 3.4"), c.library("z", 7))...),
			jartest.Nested(c.T, "a.jar", c.library("a", 8)...),
			jartest.Nested(c.T, "checks.jar", c.classes("check/", 0)...),
		},
	}
}

func (f fat) entries() entries {
	folder := entries{{}}
	return slices.Concat(
		manifest("Main-Class: "+f.launcher, "Start-Class: app.Main", "Implementation-Version: 1.2",
			"Spring-Boot-Classpath-Index: BOOT-INF/classpath.idx"),
		f.root,
		jartest.Under("BOOT-INF/", folder...),
		jartest.Under("BOOT-INF/classes/", slices.Concat(folder, f.classes)...),
		jartest.Under("BOOT-INF/lib/", slices.Concat(folder, f.libs)...),
	)
}

func (c comparison) bootJar(f fat) string { return c.jar("app.jar", f.entries()) }

const launchScript = "#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n"

var fatJars = []scenario{
	{"libraries keep their order whatever the index says", mount17, func(c comparison) {
		for _, major := range []int{2, 3} {
			for _, index := range []string{
				"",
				"- \"BOOT-INF/lib/z.jar\"\n- \"BOOT-INF/lib/a.jar\"\n",
				"- \"z.jar\"\n- \"a.jar\"\n",
				"- \"BOOT-INF/lib/a.jar\"\n- \"BOOT-INF/lib/z.jar\"\n",
			} {
				f := c.boot(major, 1)
				if index != "" {
					f.root = append(f.root, jartest.File("BOOT-INF/classpath.idx", index))
				}
				c.same(miss, "-jar", c.bootJar(f)).indexed(true).shows("library is edition-7", "who.txt: app z a")
			}
		}
		c.warm("-jar", "app.jar").shows("library is edition-7", "who.txt: app z a")
	}},
	{"the root's META-INF comes before that of the classes", mount25, func(c comparison) {
		const services = "META-INF/services/check.Services"
		for _, major := range []int{2, 3, 4} {
			f := c.boot(major, 1)
			f.root = append(f.root, jartest.File("META-INF/build-info.properties", "root"), jartest.File(services, "check.Services$Root"))
			f.classes = append(f.classes, jartest.File(services, "check.Services$Own"))
			f.libs = append(f.libs, jartest.Nested(c.T, "services.jar", jartest.File(services, "check.Services$Nested")))
			c.bootJar(f)
			c.same(miss, append(app("Services"), "check.Packages")...).indexed(true)
		}
		c.warm(append(app("Services"), "check.Packages")...).
			shows("build-info.properties: root", "provider Root\nprovider Own\nprovider Nested", "app version 1.2", "lib version 3.4")
	}},
	{"a replaced plugin is loaded", mount17, func(c comparison) {
		c.bootJar(c.boot(4, 1))
		c = c.provedBy(libraryClass)
		args := []string{"-Dloader.path=my plugins", "-jar", "app.jar"}
		c.jar("my plugins/plugin.jar", c.library("plugin", 1))
		c.warm(args...).indexed(true).shows("library is edition-1")
		c.jar("my plugins/plugin.jar", c.library("plugin", 2))
		c.same(anyOutcome, args...).shows("library is edition-2")
		c.with("LOADER_PATH=my plugins").same(anyOutcome, args[1:]...).indexed(true).shows("library is edition-2")
		c.same(miss, args[1:]...).indexed(true).shows("library is edition-7")
	}},
	{"the real loader runs where it is not known, or not wanted", mount25, func(c comparison) {
		c = c.provedBy("org.springframework.boot.loader.launch.JarLauncher")
		f := c.boot(3, 1)
		for i, e := range f.root {
			f.root[i].Body = strings.ReplaceAll(e.Body, "loadClassInLaunchedClassLoader", "loadAndDecryptClassInOurLoader")
		}
		c.warm("-jar", c.bootJar(f)).indexed(false)
		explains := func(want string, args ...string) {
			c.WantContains(c.Run(append([]string{"explain"}, args...)...), want)
		}
		explains(`has a method "loadAndDecrypt`, "-jar", "app.jar")
		c.bootJar(c.boot(3, 1))
		explains("in an index", "-jar", "app.jar")
		explains("-Djarmode runs a tool", "-Djarmode=tools", "-jar", "app.jar")
		explains("a security manager", "-Djava.security.manager", "-jar", "app.jar")
	}},
	{"a launch script may come first", mount25, func(c comparison) {
		for _, major := range []int{2, 3} {
			content := c.boot(major, 1).entries()
			c.same(miss, "-jar", c.Write("app.jar", string(jartest.BuildAfter(c.T, launchScript, content...))))
			c.same(miss, "-jar", c.Write("app.jar", launchScript+string(jartest.Build(c.T, content...))))
		}
		c.warm("-jar", "app.jar").indexed(true)
	}},
	{"zip64 works or fails as in java", mount17, func(c comparison) {
		c = c.quick()
		c.execute = func(cmd *exec.Cmd) harness.Result {
			r := c.Exec(cmd)
			r.Stderr = stackFrames.ReplaceAllString(r.Stderr, "")
			return r
		}
		many := make(entries, 66_000)
		for i := range many {
			many[i] = jartest.Entry{Name: fmt.Sprint("many/", i), Stored: true}
		}
		for _, major := range []int{2, 3} {
			outer, inner := c.boot(major, 1), c.boot(major, 1)
			outer.classes = append(outer.classes, many...)
			inner.libs = append(inner.libs, jartest.Nested(c.T, "many.jar", slices.Concat(many, who("many"))...))
			plain := string(jartest.Build(c.T, outer.entries()...))
			for _, content := range []string{
				launchScript + plain,
				string(jartest.BuildAfter(c.T, launchScript, outer.entries()...)),
				plain,
				string(jartest.Build(c.T, inner.entries()...)),
			} {
				args := []string{"-jar", c.Write("app.jar", content)}
				c.launch(c.start(c.java(), args), anyOutcome, args) // java refuses some
			}
		}
		c.fitted("-jar", "app.jar").indexed(true).shows("who.txt: app z a many")
	}},
	{"a signed library keeps its signers and refuses changes", mount25, func(c comparison) {
		c = c.quick().provedBy("org.bouncycastle.jce.provider.BouncyCastleProvider")
		nest := func(library string) {
			f := c.boot(3, 1)
			f.libs = append(f.libs, jartest.Entry{Name: "bcprov.jar", Body: library, Stored: true})
			f.root = append(f.root, jartest.File("META-INF/BOOT.SF", "")) // as Spring Boot's build adds
			c.bootJar(f)
		}
		nest(c.Read(c.artifact("bcprov.jar")))
		c.warm(app("Signed")...).indexed(true).shows(twofishOfZeros)
		nest(c.alteredBouncyCastle())
		c.provedBy(mainClass).same(redeployed, app("Signed")...)
	}},
	{"a signed jar keeps its signers and refuses changes", mount17, func(c comparison) {
		c = c.quick()
		c.appJar(1)
		args := []string{"-cp", "app.jar:bcprov.jar", mainClass, "check.Signed"}
		c.Write("bcprov.jar", c.Read(c.artifact("bcprov.jar")))
		c.warm(args...).shows("signers 2", twofishOfZeros)
		c.Write("bcprov.jar", c.alteredBouncyCastle())
		c.warm(args...).shows("refused: SHA-256 digest error")
	}},
}

var stackFrames = regexp.MustCompile(`(?m)^\t(at |\.\.\. ).*\n`)

const twofishOfZeros = "cipher 9f589f5cf6122c32b6bfec2f2ae8c35a"

// alteredBouncyCastle returns the jar with one signed class changed.
func (c comparison) alteredBouncyCastle() string {
	content := jartest.Read(c.T, c.artifact("bcprov.jar"), "")
	for i, e := range content {
		content[i].Stored = true // quicker to write
		if strings.HasSuffix(e.Name, "/BouncyCastleProvider.class") {
			content[i].Body = strings.Replace(e.Body, "Security Provider", "Security Pretence", 1)
		}
	}
	return string(jartest.Build(c.T, content...))
}
