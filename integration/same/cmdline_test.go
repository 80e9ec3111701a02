package same

import "slices"

var optionVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

var commandLines = []scenario{
	{"every spelling of a class path shares one archive", from11, func(c comparison) {
		c.twoJars()
		const path = "app.jar:lib.jar"
		c.warm("-cp", path, mainClass)
		for _, spelling := range [][]string{
			{"-classpath", path}, {"--class-path", path}, {"--class-path=" + path}, {"-Djava.class.path=" + path},
			{"-cp", "overridden.jar", "-cp", path},
			{"@" + c.Write("options", "# a comment\n-cp \"app.jar:\\\n    lib.jar\"\n")},
		} {
			c.same(hit, append(spelling, mainClass)...)
		}
		c.with("CLASSPATH="+path).same(hit, mainClass)
		c.with("CLASSPATH=overridden.jar").same(hit, "-cp", path, "app/Main")
		c.with("JDK_JAVA_OPTIONS=-cp "+path).same(hit, mainClass)
		c.same(hit, "@"+c.Write("all", "-cp "+path+" app.Main 'from the file' @literal"), "@@after").shows("from the file")
	}},
	{"options count wherever they come from", mount25, func(c comparison) {
		c.appJar(1)
		const wide = "-XX:-UseCompressedOops"
		c.warm(app("Heap", wide)...)
		expectWide := func(c comparison, options ...string) {
			c.T.Helper()
			c.same(hit, app("Heap", options...)...).shows("UseCompressedOops=false")
		}
		expectWide(c, "@"+c.Write("args", wide))
		expectWide(c, "-XX:VMOptionsFile="+c.Write("options", wide))
		expectWide(c, "-XX:Flags="+c.Write("flags", "-UseCompressedOops"))
		for _, variable := range optionVariables {
			expectWide(c.with(variable + "=" + wide))
		}
		expectWide(c.with("_JAVA_OPTIONS="+wide), "-XX:+UseCompressedOops")
		c.with("JAVA_TOOL_OPTIONS="+wide).same(miss, app("Heap", "-XX:+UseCompressedOops")...).shows("UseCompressedOops=true")
	}},
	{"a fat jar keeps its options and arguments", mount17, func(c comparison) {
		c.bootJar(c.boot(3, 1))
		c.warm("-Dgreeting=a b", "-jar", "app.jar", "", "@x", "*", "-jar").indexed(true).shows("greeting a b", "[, @x, *, -jar]")
		c.same(hit, "-jar", "-Dgreeting=late", "app.jar").shows("greeting late")
		c.with("CLASSPATH=ignored.jar").same(hit, "-cp", "ignored.jar", "-jar", "app.jar")
		c.with("JDK_JAVA_OPTIONS=-Dgreeting=variable").same(hit, "-jar", "app.jar").shows("greeting variable")
		c.same(anyOutcome, "@"+c.Write("all", "-Dgreeting=file -jar app.jar 'one word' @x"), "@y").shows("greeting file", "[one word, @x, @y]")
		c.with("CLASSFS_FLATTEN=off").same(miss, "-jar", "app.jar").indexed(false)
	}},
	{"the environment is untouched and a child inherits nothing", from11, func(c comparison) {
		c.appJar(1)
		c.warm(app("Child")...).shows("options []")
		c.with("JAVA_TOOL_OPTIONS=-Dgreeting=tool").same(hit, app("Child")...).shows("options [-Dgreeting=tool]")
	}},
	{"questions to java itself pass through", from8, func(c comparison) {
		for _, c := range []comparison{c, c.with("JAVA_TOOL_OPTIONS=-Dgreeting=tool")} {
			c.same(fallback, "-version").shows("version")
			c.same(fallback, "-help")
			c.exiting(1).same(fallback)
		}
	}},
	{"the version line is java's own", mount25, func(c comparison) {
		c.appJar(1)
		c.fitted("-showversion", "-jar", "app.jar").shows("Runtime Environment")
	}},
	{"a module runs its new code", from11, func(c comparison) {
		args := []string{"-p", "modules", "-m", "probe/app.Main", "check.Modules"}
		for edition := range 2 {
			c.jar("modules/probe.jar", c.classes("", edition))
			c.warm(args...).shows("module probe among")
		}
		c.same(hit, "--module-path=modules", "--module=probe/app.Main")
		c.folder("unpacked/probe", c.classes("", 3))
		c.same(fallback, "-p", "unpacked", "-m", "probe/app.Main").shows("main is edition-3")
	}},
	{"a source file is compiled anew", slices.Concat(mount25, older[:1]), func(c comparison) {
		script := func(text string) {
			c.Write("Script.java", `class Script { public static void main(String[] a) { System.out.println("`+text+`" + a[0]); } }`)
		}
		c = c.provedBy("com.sun.tools.javac.main.JavaCompiler")
		script("first")
		c.same(anyOutcome, "Script.java", "!").shows("first!")
		c.Run("wait")
		script("second")
		want := hit
		if c.feature == 11 { // its compiler fits in no archive for this class path
			want = anyOutcome
		}
		c.same(want, "Script.java", "!").shows("second!")
	}},
}
