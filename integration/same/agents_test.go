package same

import (
	"io"
	"net"
	"slices"
	"strings"

	"classfs/jar/jartest"
)

var agents = []scenario{
	{"an agent rewrites only while present and starts once a launch", slices.Concat(mount25, older[1:]), func(c comparison) {
		c.appJar(1)
		c.warm("-jar", "app.jar")
		rewriter := c.rewriter()
		c.warm(rewriter, "-jar", "app.jar").shows("library is rewrite-1")
		c.with("JAVA_TOOL_OPTIONS="+rewriter).same(hit, "-jar", "app.jar").shows("library is rewrite-1")
		c.same(hit, "-jar", "app.jar").shows("library is edition-1")
		const launches = 5 // two of them by plain java
		c.WantEqual("starts of the agent", len(c.Read("tally")), launches)
	}},
	{"agents see a fat jar's classes, and their own come first", slices.Concat(mount17, older[1:]), func(c comparison) {
		c.bootJar(c.boot(3, 1))
		c.warm(app("Later", c.rewriter())...).indexed(true).shows("library is rewrite-7", "extra is pristine")
		c.jar("agent.jar", manifest("Premain-Class: agent.Rewriter"), c.classes("agent/", 0), c.extra("lib", "an agent"))
		c.fitted(app("Later", "-javaagent:agent.jar="+c.Path("tally"))...).indexed(true).shows("extra is an agent")
	}},
	{"a fat jar has its index where it can have no archive", from11, func(c comparison) {
		c.bootJar(c.boot(2, 1))
		c.jar("boot.jar", c.classes("lib/", 2))
		c.same(miss+".options", c.rewriter("Boot-Class-Path: boot.jar"), "-jar", "app.jar").indexed(true).shows("library is rewrite-2")
		c.same(miss+".options", "--limit-modules=java.se", "-jar", "app.jar").indexed(true)
		c.same(fallback, "-Xshare:auto", "-jar", "app.jar").indexed(false)
	}},
	{"an agent is given the version of a class that is in use", slices.Concat(mount17, older[1:]), func(c comparison) {
		c.jar("app.jar", manifest("Main-Class: app.Main", "Multi-Release: true"), c.application(1),
			c.classes("lib/", 1), jartest.Under("META-INF/versions/11/", c.classes("lib/", 2)...))
		c.provedBy(libraryClass).warm("-jar", "app.jar").shows("library is edition-2")
		c.warm(c.rewriter(), "-jar", "app.jar").shows("library is rewrite-2")
	}},
	{"an agent that no option names still rewrites", mount25, func(c comparison) {
		c.jar("app.jar", manifest("Main-Class: app.Main", "Launcher-Agent-Class: agent.Rewriter"),
			c.application(1), c.classes("lib/", 1), c.classes("agent/", 0))
		c.warm("-jar", "app.jar").shows("library is rewrite-1")
	}},
	{"an agent may extend the boot class path", mount25, func(c comparison) {
		c.appJar(1)
		c.jar("boot.jar", c.classes("lib/", 2))
		c.same(fallback, c.rewriter("Boot-Class-Path: boot.jar"), "-jar", "app.jar").shows("library is rewrite-2")
	}},
	{"JaCoCo measures the same coverage", mount17, func(c comparison) {
		c.appJar(1)
		agent := "-javaagent:" + c.artifact("jacoco-agent.jar") + "=destfile=coverage,append=false,sessionid=x"
		args := []string{agent, "-jar", "app.jar"}
		coverage := func() string {
			const header = 5 + 20 // ends with the session's times
			return c.Read("coverage")[header:]
		}
		c.plain(args)
		want := coverage()
		c.provedBy(jdkClass).warm(args...)
		if got := coverage(); got != want || !strings.Contains(got, "lib/Library") {
			c.T.Errorf("coverage %q, want %q", got, want)
		}
	}},
	{"a debugger attaches", from11, func(c comparison) {
		c.appJar(1)
		address, attached := c.debugger()
		option := "-agentlib:jdwp=transport=dt_socket,server=n,suspend=n,address=" + address
		c.warm("-jar", "app.jar")
		c.fitted(option, "-jar", "app.jar")
		c.Await("handshakes with plain java and the launcher's JVM", func() bool { return len(attached) >= 2 })
	}},
}

// rewriter builds the agent, and returns the option that loads it.
func (c comparison) rewriter(attributes ...string) string {
	path := c.jar("agent.jar", manifest(append(attributes, "Premain-Class: agent.Rewriter")...), c.classes("agent/", 0))
	return "-javaagent:" + path + "=" + c.Path("tally")
}

// debugger listens for JVMs, and reports each that completes the handshake.
func (c comparison) debugger() (address string, attached <-chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.Must(err)
	c.T.Cleanup(func() { _ = listener.Close() })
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
