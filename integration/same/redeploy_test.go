package same

import (
	"hash/crc32"
	"slices"
	"strings"

	"classfs/jar/jartest"
)

var redeploys = []scenario{
	{"a redeploy starts from the archive of the last release", slices.Concat(bothWays, older), func(s stage) {
		args := app("Packages")
		major := min(s.feature/17+2, 3) // Spring Boot 3 needs JDK 17
		s.bootJar(s.boot(major, 1))
		s.warm(args...).indexed(true)
		s.bootJar(s.boot(major, 2))
		s.provedBy(libraryClass).same(redeployed, args...).shows("main is edition-2", "who.txt: app z a", "app version 1.2")
		s.Run("wait")
		s.same(hit, args...).shows("main is edition-2")
	}},
	{"a redeploy may start and stop shadowing a library's class", mount25, func(s stage) {
		args := app("Packages")
		shadowing := func(edition int) {
			f := s.boot(3, edition)
			f.classes = append(f.classes, s.classes("lib/", edition)...)
			s.bootJar(f)
		}
		s.bootJar(s.boot(3, 1))
		s.warm(args...).shows("library is edition-7")

		libraries := s.provedBy("check.Packages")
		shadowing(2)
		libraries.same(redeployed, args...).shows("library is edition-2")
		s.Run("wait")
		shadowing(3)
		libraries.same(redeployed, args...).shows("library is edition-3", "lib version 1.2")
		s.bootJar(s.boot(3, 4))
		libraries.same(redeployed, args...).shows("main is edition-4", "library is edition-7")
	}},
	{"a redeploy may start to define a library's class", mount25, func(s stage) {
		f := s.boot(3, 1)
		s.warm("-jar", s.bootJar(f), "check.Packages")
		f.classes = append(f.classes, s.classes("app/patch/", 2)...)
		s.same(redeployed, "-Dpatch", "-jar", s.bootJar(f), "app.patch.Defined").shows("the class is replaced")
	}},
	{"a redeploy with another library runs that one", mount17, func(s stage) {
		f := s.boot(3, 1)
		s.warm("-jar", s.bootJar(f))
		f.libs[0] = jartest.Nested(s.T, "z.jar", s.library("z", 5)...)
		s.same(redeployed, "-jar", s.bootJar(f)).shows("library is edition-5")
	}},
	{"a class that changes but keeps its size and CRC is seen", from11, func(s stage) {
		deploy := func(state string) {
			f := s.boot(2, 1)
			f.libs[0] = jartest.Nested(s.T, "z.jar", slices.Concat(manifest(), s.classes("lib/Library", 1), s.extra("lib", state))...)
			s.bootJar(f)
		}
		const old, twin = "plumless", "buckeroo"
		if sum := func(state string) uint32 { return crc32.ChecksumIEEE([]byte(s.extra("lib", state)[1].Body)) }; sum(old) != sum(twin) {
			s.T.Fatal("the CRCs differ")
		}
		deploy(old)
		s.provedBy("lib.Extra").warm(app("Later")...).shows(old)
		deploy(twin)
		s.provedBy("lib.Extra").warm(app("Later")...).shows(twin)
	}},
	{"a real Spring Boot 3 application is redeployed", mount25, func(s stage) {
		content := jartest.Read(s.T, s.artifact("boot3.jar"), "")
		s.provedBy(helloClass).warm("-jar", s.jar("app.jar", content), "x").indexed(true).shows("Spring Boot 3.", "[x]")
		for i, e := range content {
			if strings.HasSuffix(e.Name, "/Hello.class") {
				content[i].Body = strings.ReplaceAll(e.Body, "Spring Boot ", "Spring Boat ")
			}
		}
		s.provedBy("org.springframework.boot.SpringApplication").same(redeployed, "-jar", s.jar("app.jar", content), "x").
			shows("Spring Boat 3.", "hello from the application")
	}},
}
