package same

import (
	"os"
	"regexp"
	"slices"

	"classfs/integration/testenv"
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

// link replaces the folder jre with the smallest image of the JDK at home.
func (c comparison) link(home string) string {
	c.Must(os.RemoveAll(c.Path("jre")))
	c.Tool(home+"/bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output", "jre")
	return c.Path("jre")
}
