package same

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"classfs/integration/rig"
	"classfs/jar/jartest"
)

// A fat is the test application behind a real Spring Boot launcher.
type fat struct {
	launcher            string
	root, classes, libs entries
}

// boot returns an edition of the application for a major version of Spring Boot, with two
// libraries that hold the same class.
func (s stage) boot(major, edition int) fat {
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
		root:     s.loaderOf(from),
		classes:  slices.Concat(entries{{Name: "app/"}}, s.classes("app/Main", edition), who("app")),
		libs: entries{
			jartest.Nested(s.T, "z.jar", slices.Concat(manifest("Implementation-Version: 3.4"), s.library("z", 7))...),
			jartest.Nested(s.T, "a.jar", s.library("a", 8)...),
			jartest.Nested(s.T, "checks.jar", s.classes("check/", 0)...),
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

func (s stage) bootJar(f fat) string { return s.jar("app.jar", f.entries()) }

const launchScript = "#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n"

var fatJars = []scenario{
	{"libraries keep their order whatever the index says", mount17, func(s stage) {
		for _, major := range []int{2, 3} {
			for _, index := range []string{
				"",
				"- \"BOOT-INF/lib/z.jar\"\n- \"BOOT-INF/lib/a.jar\"\n",
				"- \"z.jar\"\n- \"a.jar\"\n",
				"- \"BOOT-INF/lib/a.jar\"\n- \"BOOT-INF/lib/z.jar\"\n",
			} {
				f := s.boot(major, 1)
				if index != "" {
					f.root = append(f.root, jartest.File("BOOT-INF/classpath.idx", index))
				}
				s.same(miss, "-jar", s.bootJar(f)).indexed(true).shows("library is edition-7", "who.txt: app z a")
			}
		}
		s.warm("-jar", "app.jar").shows("library is edition-7", "who.txt: app z a")
	}},
	{"the root's META-INF comes before that of the classes", mount25, func(s stage) {
		const services = "META-INF/services/check.Services"
		for _, major := range []int{2, 3, 4} {
			f := s.boot(major, 1)
			f.root = append(f.root, jartest.File("META-INF/build-info.properties", "root"), jartest.File(services, "check.Services$Root"))
			f.classes = append(f.classes, jartest.File(services, "check.Services$Own"))
			f.libs = append(f.libs, jartest.Nested(s.T, "services.jar", jartest.File(services, "check.Services$Nested")))
			s.bootJar(f)
			s.same(miss, append(app("Services"), "check.Packages")...).indexed(true)
		}
		s.warm(append(app("Services"), "check.Packages")...).
			shows("build-info.properties: root", "provider Root\nprovider Own\nprovider Nested", "app version 1.2", "lib version 3.4")
	}},
	{"a replaced plugin is loaded", mount17, func(s stage) {
		s.bootJar(s.boot(4, 1))
		s = s.provedBy(libraryClass)
		args := []string{"-Dloader.path=my plugins", "-jar", "app.jar"}
		s.jar("my plugins/plugin.jar", s.library("plugin", 1))
		s.warm(args...).indexed(true).shows("library is edition-1")
		s.jar("my plugins/plugin.jar", s.library("plugin", 2))
		s.same(anyOutcome, args...).shows("library is edition-2")
		s.with("LOADER_PATH=my plugins").same(anyOutcome, args[1:]...).indexed(true).shows("library is edition-2")
		s.same(miss, args[1:]...).indexed(true).shows("library is edition-7")
	}},
	{"the real loader runs where it is not known, or not wanted", mount25, func(s stage) {
		s = s.provedBy("org.springframework.boot.loader.launch.JarLauncher")
		f := s.boot(3, 1)
		for i, e := range f.root {
			f.root[i].Body = strings.ReplaceAll(e.Body, "loadClassInLaunchedClassLoader", "loadAndDecryptClassInOurLoader")
		}
		s.warm("-jar", s.bootJar(f)).indexed(false)
		explains := func(want string, args ...string) {
			if got := s.Run(append([]string{"explain"}, args...)...); !strings.Contains(got, want) {
				s.T.Errorf("no %q in:\n%s", want, got)
			}
		}
		explains(`has a method "loadAndDecrypt`, "-jar", "app.jar")
		s.bootJar(s.boot(3, 1))
		explains("in an index", "-jar", "app.jar")
		explains("-Djarmode runs a tool", "-Djarmode=tools", "-jar", "app.jar")
		explains("a security manager", "-Djava.security.manager", "-jar", "app.jar")
	}},
	{"a launch script may come first", mount25, func(s stage) {
		for _, major := range []int{2, 3} {
			content := s.boot(major, 1).entries()
			s.same(miss, "-jar", s.write("app.jar", string(jartest.BuildAfter(s.T, launchScript, content...))))
			s.same(miss, "-jar", s.write("app.jar", launchScript+string(jartest.Build(s.T, content...))))
		}
		s.warm("-jar", "app.jar").indexed(true)
	}},
	{"zip64 works or fails as in java", mount17, func(s stage) {
		s.execute = func(cmd *exec.Cmd) rig.Result {
			r := s.Exec(cmd)
			r.Stderr = stackFrames.ReplaceAllString(r.Stderr, "")
			return r
		}
		many := make(entries, 66_000)
		for i := range many {
			many[i] = jartest.Entry{Name: fmt.Sprint("many/", i), Stored: true}
		}
		for _, major := range []int{2, 3} {
			outer, inner := s.boot(major, 1), s.boot(major, 1)
			outer.classes = append(outer.classes, many...)
			inner.libs = append(inner.libs, jartest.Nested(s.T, "many.jar", slices.Concat(many, who("many"))...))
			plain := string(jartest.Build(s.T, outer.entries()...))
			for _, content := range []string{
				launchScript + plain,
				string(jartest.BuildAfter(s.T, launchScript, outer.entries()...)),
				plain,
				string(jartest.Build(s.T, inner.entries()...)),
			} {
				args := []string{"-jar", s.write("app.jar", content)}
				s.launch(s.start(s.java(), args), anyOutcome, args) // java refuses some
			}
		}
		s.fitted("-jar", "app.jar").indexed(true).shows("who.txt: app z a many")
	}},
	{"a signed library keeps its signers and refuses changes", mount25, func(s stage) {
		s = s.provedBy("org.bouncycastle.jce.provider.BouncyCastleProvider")
		nest := func(library string) {
			f := s.boot(3, 1)
			f.libs = append(f.libs, jartest.Entry{Name: "bcprov.jar", Body: library, Stored: true})
			f.root = append(f.root, jartest.File("META-INF/BOOT.SF", "")) // as Spring Boot's build adds
			s.bootJar(f)
		}
		nest(s.read(s.artifact("bcprov.jar")))
		s.warm(app("Signed")...).indexed(true).shows(twofishOfZeros)
		nest(s.alteredBouncyCastle())
		s.provedBy(mainClass).same(redeployed, app("Signed")...)
	}},
	{"a signed jar keeps its signers and refuses changes", mount17, func(s stage) {
		s.appJar(1)
		args := []string{"-cp", "app.jar:bcprov.jar", mainClass, "check.Signed"}
		s.write("bcprov.jar", s.read(s.artifact("bcprov.jar")))
		s.warm(args...).shows("signers 2", twofishOfZeros)
		s.write("bcprov.jar", s.alteredBouncyCastle())
		s.warm(args...).shows("refused: SHA-256 digest error")
	}},
}

var stackFrames = regexp.MustCompile(`(?m)^\t(at |\.\.\. ).*\n`)

const twofishOfZeros = "cipher 9f589f5cf6122c32b6bfec2f2ae8c35a"

// alteredBouncyCastle returns the jar with one signed class changed.
func (s stage) alteredBouncyCastle() string {
	content := jartest.Read(s.T, s.artifact("bcprov.jar"), "")
	for i, e := range content {
		content[i].Stored = true // quicker to write
		if strings.HasSuffix(e.Name, "/BouncyCastleProvider.class") {
			content[i].Body = strings.Replace(e.Body, "Security Provider", "Security Pretence", 1)
		}
	}
	return string(jartest.Build(s.T, content...))
}
