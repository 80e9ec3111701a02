package same

import (
	"bufio"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"classfs/integration/rig"
	"classfs/jar/jartest"
)

var safety = []scenario{
	{"no class is linked where a folder may hold any code", copies25, func(s stage) {
		s.folder("classes", s.application(1))
		s.jar("lib.jar", s.library("lib", 1))
		r := s.provedBy(jdkClass).warm("-cp", "classes:lib.jar", mainClass)
		if !strings.Contains(r.log, "Using AOT-linked classes: false") {
			s.T.Error("classes were linked ahead of time")
		}
	}},
	{"real applications run warm under an agent, however it comes", everyKnown, func(s stage) {
		s.jar("agent.jar", manifest("Premain-Class: agent.Rewriter", "Agent-Class: agent.Rewriter"), s.classes("agent/", 0))
		s.jar("before.jar", s.classes("attach/", 0))
		s.write("query.sql", "select 6 * 7;")
		s = s.provedBy("org.h2.tools.RunScript")
		h2 := func(how string, options ...string) []string {
			return slices.Concat(options, []string{"-cp", "before.jar:" + s.artifact("h2.jar"), "attach.Before", how,
				"org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "query.sql", "-showResults"})
		}
		self := "-Djdk.attach.allowAttachSelf=true"
		if s.feature == 11 { // This build has no archive of its own, so it is not given one beside an agent.
			s.same(fallback, h2("given", "-javaagent:agent.jar=tally")...).shows("--> 42")
			s.same(miss, h2("self", self)...).shows("--> 42")
			s.Run("wait")
			s.same(miss+".failed", h2("self", self)...)
			return
		}
		s.warm(h2("given", "-javaagent:agent.jar=tally")...).shows("--> 42", "an agent runs")
		s.warm(h2("self", self)...).shows("--> 42", "an agent runs")
		s.attachingByJcmd().fitted(h2("jcmd")...).shows("--> 42", "an agent runs")
	}},
	{"a library may define a class in the place of another jar's", copies25, func(s stage) {
		s.jar("app.jar", s.application(1), s.library("lib", 1))
		s.jar("patches.jar", s.classes("app/patch/", 2))
		args := []string{"-cp", "app.jar:patches.jar", mainClass}
		s.warm(args...)
		s.same(hit, slices.Concat([]string{"-Dpatch"}, args, []string{"app.patch.Defined"})...).shows("the class is replaced")
	}},
	{"a child that copies the options gets a jar's new code", slices.Concat(mount17, newer[1:2]), func(s stage) {
		s.jar("update.jar", manifest("Main-Class: app.Main"), s.application(2), s.classes("lib/", 2))
		s.appJar(1)
		s.Run("train", "--", "-jar", "app.jar") // whose archive fits any mtime, and the editions have one size
		args := app("Update")
		oracle := s.plain(args).shows("main is edition-1", "main is edition-2")
		s.appJar(1)
		s.launch(oracle, hit, args)
	}},
	{"options that an archive would defeat rule it out", mount25, func(s stage) {
		s.appJar(1)
		s.warm("-jar", "app.jar")
		s.in("lambdas")
		s.same(fallback, "-Djdk.internal.lambda.dumpProxyClasses=lambdas", "-jar", "app.jar")
		s.same(fallback, "-Djdk.invoke.LambdaMetafactory.dumpProxyClassFiles=true", "-jar", "app.jar")
	}},
	{"options that jlink has built in count", []setting{{17, false}, {25, false}}, func(s stage) {
		s.appJar(1)
		compress := map[int]string{17: "2", 25: "zip-1"}[s.feature]
		s.tool(s.home+"/bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output", "jre", "--compress", compress,
			"--add-options=-Xms32m -XX:-UseCompressedOops -Dgreeting=built-in"+strings.Repeat("!", 100))
		s.using(s.Path("jre")).warm("-XX:+UseSerialGC", "-jar", "app.jar").shows("greeting built-in")
	}},
	{"the newest JDKs hit on their second run", newer[:2], func(s stage) {
		s.appJar(1)
		s.warm(app("Heap")...)
		s.same(hit, app("Heap", "-XX:+UseSerialGC")...)
		s.fitted(app("Heap", "--enable-final-field-mutation=ALL-UNNAMED", "--illegal-final-field-mutation=deny")...)

		s.jar("fat.jar", jartest.Read(s.T, s.artifact("boot3.jar"), ""))
		if out := s.Try("train", "--memory=512MiB", "--", "-jar", "fat.jar"); out.Code != 0 || strings.Contains(out.Stderr, "warning") {
			s.T.Errorf("train gave %+v", out)
		}
		s.tool("touch", "-d", "2001-02-03", "fat.jar")
		s.wantAOTCache(s.feature == 26, "-jar", "fat.jar")
		s.provedBy(helloClass).same(hit, "-jar", "fat.jar").indexed(true)
	}},
	{"an early access build is probed first", newer[2:], func(s stage) {
		s.bootJar(s.boot(3, 1))
		s.same(fallback+".new-jdk", "-jar", "app.jar")
		s.Run("wait")
		s.warm("-jar", "app.jar").indexed(true)
		s.Run("train", "--memory=512MiB", "--", "-jar", "app.jar")
	}},
}

// attachingByJcmd has jcmd load the agent into each JVM once that says that it waits.
func (s stage) attachingByJcmd() stage {
	s.execute = func(cmd *exec.Cmd) rig.Result {
		stdin, err := cmd.StdinPipe()
		s.must(err)
		stdout, err := cmd.StdoutPipe()
		s.must(err)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		s.must(cmd.Start())
		lines := bufio.NewReader(stdout)
		for line := ""; line != "waiting\n"; {
			line, err = lines.ReadString('\n')
			s.must(err)
		}
		s.tool(s.home+"/bin/jcmd", "-J-XX:TieredStopAtLevel=1", strconv.Itoa(cmd.Process.Pid), "JVMTI.agent_load", s.Path("agent.jar"), "tally")
		s.must(stdin.Close())
		rest, err := io.ReadAll(lines)
		s.must(err)
		_ = cmd.Wait() // the code is compared
		return rig.Result{Stdout: string(rest), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	}
	return s
}
