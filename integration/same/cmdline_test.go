package same

import "slices"

var optionVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

var commandLines = []scenario{
	{"every spelling of a class path shares one archive", from11, func(s stage) {
		s.twoJars()
		const path = "app.jar:lib.jar"
		s.warm("-cp", path, mainClass)
		for _, spelling := range [][]string{
			{"-classpath", path}, {"--class-path", path}, {"--class-path=" + path}, {"-Djava.class.path=" + path},
			{"-cp", "overridden.jar", "-cp", path},
			{"@" + s.write("options", "# a comment\n-cp \"app.jar:\\\n    lib.jar\"\n")},
		} {
			s.same(hit, append(spelling, mainClass)...)
		}
		s.with("CLASSPATH="+path).same(hit, mainClass)
		s.with("CLASSPATH=overridden.jar").same(hit, "-cp", path, "app/Main")
		s.with("JDK_JAVA_OPTIONS=-cp "+path).same(hit, mainClass)
		s.same(hit, "@"+s.write("all", "-cp "+path+" app.Main 'from the file' @literal"), "@@after").shows("from the file")
	}},
	{"options count wherever they come from", mount25, func(s stage) {
		s.appJar(1)
		const wide = "-XX:-UseCompressedOops"
		s.warm(app("Heap", wide)...)
		expectWide := func(s stage, options ...string) {
			s.T.Helper()
			s.same(hit, app("Heap", options...)...).shows("UseCompressedOops=false")
		}
		expectWide(s, "@"+s.write("args", wide))
		expectWide(s, "-XX:VMOptionsFile="+s.write("options", wide))
		expectWide(s, "-XX:Flags="+s.write("flags", "-UseCompressedOops"))
		for _, variable := range optionVariables {
			expectWide(s.with(variable + "=" + wide))
		}
		expectWide(s.with("_JAVA_OPTIONS="+wide), "-XX:+UseCompressedOops")
		s.with("JAVA_TOOL_OPTIONS="+wide).same(miss, app("Heap", "-XX:+UseCompressedOops")...).shows("UseCompressedOops=true")
	}},
	{"a fat jar keeps its options and arguments", mount17, func(s stage) {
		s.bootJar(s.boot(3, 1))
		s.warm("-Dgreeting=a b", "-jar", "app.jar", "", "@x", "*", "-jar").indexed(true).shows("greeting a b", "[, @x, *, -jar]")
		s.same(hit, "-jar", "-Dgreeting=late", "app.jar").shows("greeting late")
		s.with("CLASSPATH=ignored.jar").same(hit, "-cp", "ignored.jar", "-jar", "app.jar")
		s.with("JDK_JAVA_OPTIONS=-Dgreeting=variable").same(hit, "-jar", "app.jar").shows("greeting variable")
		s.same(anyOutcome, "@"+s.write("all", "-Dgreeting=file -jar app.jar 'one word' @x"), "@y").shows("greeting file", "[one word, @x, @y]")
		s.with("CLASSFS_FLATTEN=off").same(miss, "-jar", "app.jar").indexed(false)
	}},
	{"the environment is untouched and a child inherits nothing", from11, func(s stage) {
		s.appJar(1)
		s.warm(app("Child")...).shows("options []")
		s.with("JAVA_TOOL_OPTIONS=-Dgreeting=tool").same(hit, app("Child")...).shows("options [-Dgreeting=tool]")
	}},
	{"questions to java itself pass through", from8, func(s stage) {
		for _, s := range []stage{s, s.with("JAVA_TOOL_OPTIONS=-Dgreeting=tool")} {
			s.same(fallback, "-version").shows("version")
			s.same(fallback, "-help")
			s.exiting(1).same(fallback)
		}
	}},
	{"the version line is java's own", mount25, func(s stage) {
		s.appJar(1)
		s.fitted("-showversion", "-jar", "app.jar").shows("Runtime Environment")
	}},
	{"a module runs its new code", from11, func(s stage) {
		args := []string{"-p", "modules", "-m", "probe/app.Main", "check.Modules"}
		for edition := range 2 {
			s.jar("modules/probe.jar", s.classes("", edition))
			s.warm(args...).shows("module probe among")
		}
		s.same(hit, "--module-path=modules", "--module=probe/app.Main")
		s.folder("unpacked/probe", s.classes("", 3))
		s.same(fallback, "-p", "unpacked", "-m", "probe/app.Main").shows("main is edition-3")
	}},
	{"a source file is compiled anew", slices.Concat(mount25, older[:1]), func(s stage) {
		script := func(text string) {
			s.write("Script.java", `class Script { public static void main(String[] a) { System.out.println("`+text+`" + a[0]); } }`)
		}
		s = s.provedBy("com.sun.tools.javac.main.JavaCompiler")
		script("first")
		s.same(anyOutcome, "Script.java", "!").shows("first!")
		s.Run("wait")
		script("second")
		want := hit
		if s.feature == 11 { // its compiler fits in no archive for this class path
			want = anyOutcome
		}
		s.same(want, "Script.java", "!").shows("second!")
	}},
}
