package same

import (
	"os"
	"regexp"
	"slices"

	"classfs/integration/testenv"
)

var runtimes = []scenario{
	{"an image without tools or an archive of its own gets one", mount17, func(s stage) {
		s.appJar(1)
		s.using(s.link(s.home)).warm(app("Modules")...).shows("among [java.base]")
	}},
	{"a JDK upgraded in place gets a new archive", mount25[:1], func(s stage) {
		s.appJar(1)
		for _, feature := range []int{17, 25} {
			s.using(s.link(testenv.JDK(s.T, feature))).warm("-jar", "app.jar")
		}
	}},
	{"a JDK newer than we know is probed first", slices.Concat(mount17[1:], mount25[:1]), func(s stage) {
		s.appJar(1)
		s = s.using(s.link(s.home))
		release := s.read(s.home + "/release")
		s.write("jre/release", regexp.MustCompile(`JAVA_VERSION=".*"`).ReplaceAllString(release, `JAVA_VERSION="99"`))
		s.same(fallback+".new-jdk", "-jar", "app.jar")
		s.Run("wait")
		s.warm("-jar", "app.jar")
	}},
	{"a script in the place of java is run as it is", mount25[:1], func(s stage) {
		s.appJar(1)
		s.must(os.Chmod(s.write("shim/bin/java", "#!/bin/sh\nexec '"+s.home+"/bin/java' -Dgreeting=shim \"$@\"\n"), 0o755))
		s.using(s.Path("shim")).same(fallback, app("Options")...).shows("greeting shim")
	}},
}

// link replaces the folder jre with the smallest image of the JDK at home.
func (s stage) link(home string) string {
	s.must(os.RemoveAll(s.Path("jre")))
	s.tool(home+"/bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output", "jre")
	return s.Path("jre")
}
