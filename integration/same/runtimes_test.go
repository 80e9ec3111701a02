package same

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

var runtimes = []scenario{
	{"an image without tools or an archive of its own gets one", mount17, func(c comparison) {
		c.appJar(1)
		c.withJDKAt(c.link(c.JDK)).warm(app("Modules")...).shows("among [java.base]")
	}},
	{"a JDK upgraded in place gets a new archive", mount25[:1], func(c comparison) {
		c.appJar(1)
		for _, feature := range []int{17, 25} {
			c.withJDKAt(c.link(testenv.JDK(c.T, feature))).warm("-jar", "app.jar")
		}
	}},
	{"a JDK newer than we know is probed first", slices.Concat(mount17[1:], mount25[:1]), func(c comparison) {
		c.appJar(1)
		c = c.withJDKAt(c.link(c.JDK))
		release := c.Read(c.JDK + "/release")
		c.Write("jre/release", regexp.MustCompile(`JAVA_VERSION=".*"`).ReplaceAllString(release, `JAVA_VERSION="99"`))
		c.same(fallback+".new-jdk", "-jar", "app.jar")
		c.Run("wait")
		c.warm("-jar", "app.jar")
	}},
	{"a script in the place of java is run as it is", mount25[:1], func(c comparison) {
		c.appJar(1)
		c.WriteExecutable("shim/bin/java", "#!/bin/sh\nexec '"+c.Java()+"' -Dgreeting=shim \"$@\"\n")
		c.withJDKAt(c.Path("shim")).same(fallback, app("Options")...).shows("greeting shim")
	}},
}

// newestJDKs repeat the main scenarios on the releases after the last one with long-term support.
var newestJDKs = []scenario{
	{"the newest JDKs hit on their second run", newer[:2], func(c comparison) {
		c.appJar(1)
		c.warm(app("Heap")...)
		c.same(hit, app("Heap", "-XX:+UseSerialGC")...)
		c.fitted(app("Heap", "--enable-final-field-mutation=ALL-UNNAMED", "--illegal-final-field-mutation=deny")...)

		c.jar("fat.jar", jartest.Read(c.T, c.artifact("boot3.jar"), ""))
		if out := c.Try("train", "--memory=512MiB", "--", "-jar", "fat.jar"); out.Code != 0 || strings.Contains(out.Stderr, "warning") {
			c.T.Errorf("train gave %+v", out)
		}
		c.Tool("touch", "-d", "2001-02-03", "fat.jar")
		c.wantAOTCache(c.feature == 26, "-jar", "fat.jar")
		c.provedBy(helloClass).same(hit, "-jar", "fat.jar").indexed(true)
	}},
	{"an early access build is probed first", newer[2:], func(c comparison) {
		c.bootJar(c.boot(3, 1))
		c.same(fallback+".new-jdk", "-jar", "app.jar")
		c.Run("wait")
		c.warm("-jar", "app.jar").indexed(true)
		c.Run("train", "--memory=512MiB", "--", "-jar", "app.jar")
	}},
}

// link replaces the folder jre with the smallest image of the JDK at home.
func (c comparison) link(home string) string {
	c.Must(os.RemoveAll(c.Path("jre")))
	c.Tool(home+"/bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output", "jre")
	return c.Path("jre")
}
