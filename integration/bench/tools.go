package main

import (
	"math"
	"strings"
)

// A tool is a program that a script starts, with a workload. It may take several JVMs.
type tool struct {
	// app gives the name and the command line, which runs in a working folder.
	// Its jar is the file that changes with the workload.
	app
	// env may hold the same placeholders as the arguments.
	env    []string
	maxJDK int
	// copies are the paths in build/apps/tools that the working folder starts with.
	copies []string
	jvms   []toolJVM
}

// A toolJVM is one of a tool's JVMs, for which a user can make an archive.
type toolJVM struct {
	name    string
	archive archiveKind
	// pass adds options for this JVM to the tool's command.
	pass func(c command, options []string) command
}

const (
	toolsFolder = rootPlaceholder + "/build/apps/tools"
	anyJDK      = math.MaxInt
)

var tools = []tool{
	{
		app: app{
			name: "maven", jar: "tools/checkout/pom.xml",
			args: []string{toolsFolder + "/maven/bin/mvn", "--offline", "--batch-mode", "clean", "package"},
		},
		maxJDK: anyJDK, copies: []string{"checkout/."},
		jvms: []toolJVM{
			{"maven", fullArchive, inVariable("MAVEN_OPTS")},
			{"tests", jdkArchive, inArgument("-DargLine=")},
		},
	},
	{
		app: app{
			name: "gradle", jar: "tools/checkout/build.gradle",
			args: []string{toolsFolder + "/gradle/bin/gradle", "--gradle-user-home=home", "--offline", "--no-daemon", "clean", "build"},
		},
		env:    []string{"GRADLE_DAEMON_BIND_ADDRESS=127.0.0.1"},
		maxJDK: anyJDK, copies: []string{"checkout/."},
		jvms: []toolJVM{
			{"client", agentArchive, inVariable("GRADLE_OPTS")},
			// The property replaces Gradle's default limits, so it repeats them.
			{"daemon", agentArchive, inArgument("-Dorg.gradle.jvmargs=-Xms256m -Xmx512m -XX:MaxMetaspaceSize=384m ")},
			{"tests", jdkArchive, inArgument("-PargLine=")},
		},
	},
	{
		app: app{
			name: "javac", jar: "tools/javac/sources.txt",
			args: []string{"javac", "-nowarn", "-d", "classes", "@sources.txt"},
		},
		maxJDK: anyJDK, copies: []string{"javac/."},
		jvms: []toolJVM{{"javac", fullArchive, behindJ}},
	},
	{
		app: app{
			name: "kotlinc", jar: "tools/kotlinc/Calculator.kt",
			args: []string{toolsFolder + "/kotlinc/bin/kotlinc", jarPlaceholder, "-d", "classes"},
		},
		maxJDK: 21,
		jvms:   []toolJVM{{"kotlinc", fullArchive, behindJ}},
	},
	{
		app: app{
			name: "tomcat", jar: "tools/tomcat/webapps/ROOT.war", ready: "/hello",
			args: []string{toolsFolder + "/tomcat/bin/catalina.sh", "run"},
		},
		env:    []string{"CATALINA_BASE=.", "CATALINA_OPTS=-Dhttp.port=" + portPlaceholder},
		maxJDK: anyJDK, copies: []string{"tomcat/conf", "tomcat/webapps", "tomcat/temp"},
		jvms: []toolJVM{{"tomcat", fullArchive, inVariable("JAVA_OPTS")}},
	},
	{
		app: app{
			name: "spark", jar: "tools/spark/job.py",
			args: []string{"python3", jarPlaceholder},
		},
		env:    []string{"SPARK_LOCAL_IP=127.0.0.1", "PYTHONPATH=" + toolsFolder + "/spark"},
		maxJDK: 17,
		jvms: []toolJVM{
			{"launcher", fullArchive, inVariable("SPARK_LAUNCHER_OPTS")},
			{"driver", fullArchive, inVariable("SPARK_SUBMIT_OPTS")},
		},
	},
}

func inVariable(name string) func(command, []string) command {
	return func(c command, options []string) command { return c.withEnv(name + "=" + strings.Join(options, " ")) }
}

func inArgument(prefix string) func(command, []string) command {
	return func(c command, options []string) command { return c.with(prefix + strings.Join(options, " ")) }
}

func behindJ(c command, options []string) command {
	for _, option := range options {
		c = c.with("-J" + option)
	}
	return c
}
