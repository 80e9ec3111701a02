package same

import (
	"hash/crc32"
	"slices"

	"classfs/jar/jartest"
)

var redeploys = []scenario{
	{"a redeploy starts from the archive of the last release", slices.Concat(bothWays, older), func(c comparison) {
		args := app("Packages")
		major := min(c.feature/17+2, 3) // Spring Boot 3 needs JDK 17
		c.bootJar(c.boot(major, 1))
		c.warm(args...).indexed(true)
		c.bootJar(c.boot(major, 2))
		c.provedBy(libraryClass).same(redeployed, args...).shows("main is edition-2", "who.txt: app z a", "app version 1.2")
		c.Run("wait")
		c.same(hit, args...).shows("main is edition-2")
	}},
	{"a redeploy may start and stop shadowing a library's class", mount25, func(c comparison) {
		args := app("Packages")
		shadowing := func(edition int) {
			f := c.boot(3, edition)
			f.classes = append(f.classes, c.classes("lib/", edition)...)
			c.bootJar(f)
		}
		c.bootJar(c.boot(3, 1))
		c.warm(args...).shows("library is edition-7")

		libraries := c.provedBy("check.Packages")
		shadowing(2)
		libraries.same(redeployed, args...).shows("library is edition-2")
		c.Run("wait")
		shadowing(3)
		libraries.same(redeployed, args...).shows("library is edition-3", "lib version 1.2")
		c.bootJar(c.boot(3, 4))
		libraries.same(redeployed, args...).shows("main is edition-4", "library is edition-7")
	}},
	{"a redeploy may start to define a library's class", mount25, func(c comparison) {
		f := c.boot(3, 1)
		c.warm("-jar", c.bootJar(f), "check.Packages")
		f.classes = append(f.classes, c.classes("app/patch/", 2)...)
		c.same(redeployed, "-Dpatch", "-jar", c.bootJar(f), "app.patch.Defined").shows("the class is replaced")
	}},
	{"a redeploy with another library runs that one", mount17, func(c comparison) {
		f := c.boot(3, 1)
		c.warm("-jar", c.bootJar(f))
		f.libs[0] = jartest.Nested(c.T, "z.jar", c.library("z", 5)...)
		c.same(redeployed, "-jar", c.bootJar(f)).shows("library is edition-5")
	}},
	{"a class that changes but keeps its size and CRC is seen", from11, func(c comparison) {
		deploy := func(state string) {
			f := c.boot(2, 1)
			f.libs[0] = jartest.Nested(c.T, "z.jar", slices.Concat(manifest(), c.classes("lib/Library", 1), c.extra("lib", state))...)
			c.bootJar(f)
		}
		const old, twin = "plumless", "buckeroo"
		if sum := func(state string) uint32 { return crc32.ChecksumIEEE([]byte(c.extra("lib", state)[1].Body)) }; sum(old) != sum(twin) {
			c.T.Fatal("the CRCs differ")
		}
		deploy(old)
		c.provedBy("lib.Extra").warm(app("Later")...).shows(old)
		deploy(twin)
		c.provedBy("lib.Extra").warm(app("Later")...).shows(twin)
	}},
}
