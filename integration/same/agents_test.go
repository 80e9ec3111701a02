package same

import (
	"io"
	"net"
	"slices"
	"strings"

	"classfs/jar/jartest"
)

var agents = []scenario{
	{"an agent rewrites only while present and starts once a launch", slices.Concat(mount25, older[1:]), func(s stage) {
		s.appJar(1)
		s.warm("-jar", "app.jar")
		rewriter := s.rewriter()
		s.warm(rewriter, "-jar", "app.jar").shows("library is rewrite-1")
		s.with("JAVA_TOOL_OPTIONS="+rewriter).same(hit, "-jar", "app.jar").shows("library is rewrite-1")
		s.same(hit, "-jar", "app.jar").shows("library is edition-1")
		const launches = 5 // two of them by plain java
		if starts := len(s.read(s.Path("tally"))); starts != launches {
			s.T.Errorf("premain ran %d times in %d launches", starts, launches)
		}
	}},
	{"agents see a fat jar's classes, and their own come first", slices.Concat(mount17, older[1:]), func(s stage) {
		s.bootJar(s.boot(3, 1))
		s.warm(app("Later", s.rewriter())...).indexed(true).shows("library is rewrite-7", "extra is pristine")
		s.jar("agent.jar", manifest("Premain-Class: agent.Rewriter"), s.classes("agent/", 0), s.extra("lib", "an agent"))
		s.fitted(app("Later", "-javaagent:agent.jar="+s.Path("tally"))...).indexed(true).shows("extra is an agent")
	}},
	{"a fat jar has its index where it can have no archive", from11, func(s stage) {
		s.bootJar(s.boot(2, 1))
		s.jar("boot.jar", s.classes("lib/", 2))
		s.same(miss+".options", s.rewriter("Boot-Class-Path: boot.jar"), "-jar", "app.jar").indexed(true).shows("library is rewrite-2")
		s.same(miss+".options", "--limit-modules=java.se", "-jar", "app.jar").indexed(true)
		s.same(fallback, "-Xshare:auto", "-jar", "app.jar").indexed(false)
	}},
	{"a real fat jar runs under JaCoCo and OpenTelemetry", mount25, func(s stage) {
		s = s.with("OTEL_TRACES_EXPORTER=none", "OTEL_METRICS_EXPORTER=none", "OTEL_LOGS_EXPORTER=none", "OTEL_JAVAAGENT_LOGGING=none")
		s.provedBy("classfs.fatjar.Index").warm("-XX:TieredStopAtLevel=1", "-javaagent:"+s.artifact("jacoco-agent.jar"),
			"-javaagent:"+s.artifact("opentelemetry-javaagent.jar"), "-jar", s.artifact("boot3.jar")).indexed(true).shows("Spring Boot 3.")
	}},
	{"an agent is given the version of a class that is in use", slices.Concat(mount17, older[1:]), func(s stage) {
		s.jar("app.jar", manifest("Main-Class: app.Main", "Multi-Release: true"), s.application(1),
			s.classes("lib/", 1), jartest.Under("META-INF/versions/11/", s.classes("lib/", 2)...))
		s.provedBy(libraryClass).warm("-jar", "app.jar").shows("library is edition-2")
		s.warm(s.rewriter(), "-jar", "app.jar").shows("library is rewrite-2")
	}},
	{"an agent that no option names still rewrites", mount25, func(s stage) {
		s.jar("app.jar", manifest("Main-Class: app.Main", "Launcher-Agent-Class: agent.Rewriter"),
			s.application(1), s.classes("lib/", 1), s.classes("agent/", 0))
		s.warm("-jar", "app.jar").shows("library is rewrite-1")
	}},
	{"an agent may extend the boot class path", mount25, func(s stage) {
		s.appJar(1)
		s.jar("boot.jar", s.classes("lib/", 2))
		s.same(fallback, s.rewriter("Boot-Class-Path: boot.jar"), "-jar", "app.jar").shows("library is rewrite-2")
	}},
	{"JaCoCo measures the same coverage", mount17, func(s stage) {
		s.appJar(1)
		agent := "-javaagent:" + s.artifact("jacoco-agent.jar") + "=destfile=coverage,append=false,sessionid=x"
		args := []string{agent, "-jar", "app.jar"}
		coverage := func() string {
			const header = 5 + 20 // ends with the session's times
			return s.read(s.Path("coverage"))[header:]
		}
		s.plain(args)
		want := coverage()
		s.provedBy(jdkClass).warm(args...)
		if got := coverage(); got != want || !strings.Contains(got, "lib/Library") {
			s.T.Errorf("coverage %q, want %q", got, want)
		}
	}},
	{"OpenTelemetry starts", mount25, func(s stage) {
		s.appJar(1)
		s = s.with("OTEL_TRACES_EXPORTER=none", "OTEL_METRICS_EXPORTER=none", "OTEL_LOGS_EXPORTER=none", "OTEL_JAVAAGENT_LOGGING=none")
		r := s.provedBy(jdkClass).warm("-XX:TieredStopAtLevel=1", "-javaagent:"+s.artifact("opentelemetry-javaagent.jar"), "-jar", "app.jar")
		if !strings.Contains(r.log, "io.opentelemetry.sdk.OpenTelemetrySdk source:") {
			s.T.Error("the agent did not set its SDK up")
		}
	}},
	{"a debugger attaches", from11, func(s stage) {
		s.appJar(1)
		address, attached := s.debugger()
		option := "-agentlib:jdwp=transport=dt_socket,server=n,suspend=n,address=" + address
		s.warm("-jar", "app.jar")
		s.fitted(option, "-jar", "app.jar")
		s.Await("handshakes with plain java and the launcher's JVM", func() bool { return len(attached) >= 2 })
	}},
}

// rewriter builds the agent, and returns the option that loads it.
func (s stage) rewriter(attributes ...string) string {
	path := s.jar("agent.jar", manifest(append(attributes, "Premain-Class: agent.Rewriter")...), s.classes("agent/", 0))
	return "-javaagent:" + path + "=" + s.Path("tally")
}

// debugger listens for JVMs, and reports each that completes the handshake.
func (s stage) debugger() (address string, attached <-chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.T.Cleanup(func() { _ = listener.Close() })
	handshakes := make(chan struct{}, 16)
	go func() {
		const greeting = "JDWP-Handshake"
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, greeting) // a failure shows as a missing reply
			if reply, _ := io.ReadAll(io.LimitReader(conn, int64(len(greeting)))); string(reply) == greeting {
				handshakes <- struct{}{}
			}
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), handshakes
}
