package same

import (
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

const helloClass = "classfs.hello.Hello"

var applications = []scenario{
	{"H2", slices.Concat(mount25, older), func(c comparison) {
		c.Write("query.sql", "select 6 * 7;")
		c.provedBy("org.h2.tools.RunScript").
			warm("-cp", c.artifact("h2.jar"), "org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "query.sql", "-showResults").shows("--> 42")
	}},
}

var noTelemetry = []string{"OTEL_TRACES_EXPORTER=none", "OTEL_METRICS_EXPORTER=none", "OTEL_LOGS_EXPORTER=none", "OTEL_JAVAAGENT_LOGGING=none"}

// moreApplications repeat with real frameworks and agents what other scenarios check with small ones.
var moreApplications = []scenario{
	{"an executable war serves its static page", mount17, func(c comparison) {
		port := testenv.Port(c.T)
		c.quick().visiting("http://127.0.0.1:"+port+"/index.html").exiting(128+int(syscall.SIGTERM)).
			provedBy(helloClass).
			warm("-jar", c.artifact("boot4-war.war"), "--server.port="+port).indexed(true).shows("hello from the root of the war")
	}},
	{"Spring Boot 2", slices.Concat(mount17, older[:1], []setting{{8, false}}), func(c comparison) {
		c.provedBy(helloClass).warm("-jar", c.artifact("boot2.jar"), "x").indexed(true).shows("Spring Boot 2.")
	}},
	{"Spring Boot 4 with PropertiesLauncher", mount25, func(c comparison) {
		c.quick().provedBy(helloClass).warm("-jar", c.artifact("boot4-properties.jar"), "x").indexed(true).shows("Spring Boot 4.")
	}},
	{"Groovy", mount17, func(c comparison) {
		c = c.quick().provedBy("groovy.ui.GroovyMain")
		c.warm("-jar", c.artifact("groovy.jar"), "-e", "println((1..4).collect { it * it })").shows("[1, 4, 9, 16]")
		c.exiting(3).same(hit, "-jar", c.artifact("groovy.jar"), "-e", "println 'other'; System.exit(3)")
	}},
	{"Micronaut in a shaded jar", mount25, func(c comparison) {
		c.quick().provedBy(helloClass).warm("-jar", c.artifact("micronaut.jar"), "x").shows("Micronaut [x]")
	}},
	{"a real fat jar runs under JaCoCo and OpenTelemetry", mount25, func(c comparison) {
		c.with(noTelemetry...).quick().provedBy("classfs.fatjar.Index").warm("-javaagent:"+c.artifact("jacoco-agent.jar"),
			"-javaagent:"+c.artifact("opentelemetry-javaagent.jar"), "-jar", c.artifact("boot3.jar")).indexed(true).shows("Spring Boot 3.")
	}},
	{"Quarkus, with the classes of its own loader", mount17, func(c comparison) {
		c.provedBy("io.quarkus.runtime.Application").warm("-jar", c.artifact("quarkus/quarkus-run.jar"), "x").shows("Quarkus [x]")
	}},
	{"OpenTelemetry starts", mount25, func(c comparison) {
		c.appJar(1)
		r := c.with(noTelemetry...).quick().provedBy(jdkClass).warm("-javaagent:"+c.artifact("opentelemetry-javaagent.jar"), "-jar", "app.jar")
		c.WantContains(r.log, "io.opentelemetry.sdk.OpenTelemetrySdk source:")
	}},
	{"a real Spring Boot 3 application is redeployed", mount25, func(c comparison) {
		c = c.quick()
		content := jartest.Read(c.T, c.artifact("boot3.jar"), "")
		c.provedBy(helloClass).warm("-jar", c.jar("app.jar", content), "x").indexed(true).shows("Spring Boot 3.", "[x]")
		for i, e := range content {
			if strings.HasSuffix(e.Name, "/Hello.class") {
				content[i].Body = strings.ReplaceAll(e.Body, "Spring Boot ", "Spring Boat ")
			}
		}
		c.provedBy("org.springframework.boot.SpringApplication").same(redeployed, "-jar", c.jar("app.jar", content), "x").
			shows("Spring Boat 3.", "hello from the application")
	}},
}

// visiting makes each JVM a server, whose answer for url joins its output before it is told to end.
func (c comparison) visiting(url string) comparison {
	c.execute = func(cmd *exec.Cmd) harness.Result {
		jvm := c.StartMerged(cmd)
		start := jvm.AwaitLine("hello from the application")

		response, err := http.Get(url)
		c.Must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		c.Must(err)

		jvm.Signal(syscall.SIGTERM)
		r := jvm.Finish()
		r.Stdout = start + r.Stdout + response.Status + string(page)
		return r
	}
	return c
}
