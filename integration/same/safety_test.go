package same

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"classfs/integration/harness"
)

var safety = []scenario{
	{"no class is linked where a folder may hold any code", copies25, func(c comparison) {
		c.folder("classes", c.application(1))
		c.jar("lib.jar", c.library("lib", 1))
		r := c.provedBy(jdkClass).warm("-cp", "classes:lib.jar", mainClass)
		c.WantContains(r.log, "Using AOT-linked classes: false")
	}},
	{"real applications run warm under an agent, however it comes", everyKnown, func(c comparison) {
		c.jar("agent.jar", manifest("Premain-Class: agent.Rewriter", "Agent-Class: agent.Rewriter"), c.classes("agent/", 0))
		c.jar("before.jar", c.classes("attach/", 0))
		c.Write("query.sql", "select 6 * 7;")
		c = c.provedBy("org.h2.tools.RunScript")
		h2 := func(how string, options ...string) []string {
			return slices.Concat(options, []string{"-cp", "before.jar:" + c.artifact("h2.jar"), "attach.Before", how,
				"org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "query.sql", "-showResults"})
		}
		self := "-Djdk.attach.allowAttachSelf=true"
		if c.feature == 11 { // This build has no archive of its own, so it is not given one beside an agent.
			c.same(fallback, h2("given", "-javaagent:agent.jar=tally")...).shows("--> 42")
			c.same(miss, h2("self", self)...).shows("--> 42")
			c.Run("wait")
			c.same(miss+".failed", h2("self", self)...)
			return
		}
		c.warm(h2("given", "-javaagent:agent.jar=tally")...).shows("--> 42", "an agent runs")
		c.warm(h2("self", self)...).shows("--> 42", "an agent runs")
		c.attachingByJcmd().fitted(h2("jcmd")...).shows("--> 42", "an agent runs")
	}},
	{"a library may define a class in the place of another jar's", copies25, func(c comparison) {
		c.jar("app.jar", c.application(1), c.library("lib", 1))
		c.jar("patches.jar", c.classes("app/patch/", 2))
		args := []string{"-cp", "app.jar:patches.jar", mainClass}
		c.warm(args...)
		c.same(hit, slices.Concat([]string{"-Dpatch"}, args, []string{"app.patch.Defined"})...).shows("the class is replaced")
	}},
	{"a child that copies the options gets a jar's new code", slices.Concat(mount17, newer[1:2]), func(c comparison) {
		c.jar("update.jar", manifest("Main-Class: app.Main"), c.application(2), c.classes("lib/", 2))
		c.appJar(1)
		c.Run("train", "--", "-jar", "app.jar") // whose archive fits any mtime, and the editions have one size
		args := app("Update")
		plain := c.plain(args).shows("main is edition-1", "main is edition-2")
		c.appJar(1)
		c.launch(plain, hit, args)
	}},
	{"options that an archive would defeat rule it out", mount25, func(c comparison) {
		c.appJar(1)
		c.warm("-jar", "app.jar")
		c.in("lambdas")
		c.same(fallback, "-Djdk.internal.lambda.dumpProxyClasses=lambdas", "-jar", "app.jar")
		c.same(fallback, "-Djdk.invoke.LambdaMetafactory.dumpProxyClassFiles=true", "-jar", "app.jar")
	}},
	{"options that jlink has built in count", []setting{{17, false}, {25, false}}, func(c comparison) {
		c.appJar(1)
		compress := map[int]string{17: "2", 25: "zip-1"}[c.feature]
		c.Tool(c.JDK+"/bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output", "jre", "--compress", compress,
			"--add-options=-Xms32m -XX:-UseCompressedOops -Dgreeting=built-in"+strings.Repeat("!", 100))
		c.withJDKAt(c.Path("jre")).warm("-XX:+UseSerialGC", "-jar", "app.jar").shows("greeting built-in")
	}},
}

// attachingByJcmd has jcmd load the agent into each JVM once that says that it waits.
func (c comparison) attachingByJcmd() comparison {
	c.execute = func(cmd *exec.Cmd) harness.Result {
		jvm := c.StartCommand(cmd)
		jvm.AwaitLine("waiting")
		c.Tool(c.JDK+"/bin/jcmd", "-J-XX:TieredStopAtLevel=1", strconv.Itoa(jvm.PID), "JVMTI.agent_load", c.Path("agent.jar"), "tally")
		return jvm.Finish()
	}
	return c
}
