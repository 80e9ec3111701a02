package same

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"classfs/integration/rig"
	"classfs/integration/testenv"
)

const helloClass = "classfs.hello.Hello"

var applications = []scenario{
	{"an executable war serves its static page", mount17, func(s stage) {
		port := testenv.Port(s.T)
		s.visiting("http://127.0.0.1:"+port+"/index.html").exiting(128+int(syscall.SIGTERM)).
			provedBy(helloClass).
			warm("-jar", s.artifact("boot4-war.war"), "--server.port="+port).indexed(true).shows("hello from the root of the war")
	}},
	{"Spring Boot 2", slices.Concat(mount17, older[:1], []setting{{8, false}}), func(s stage) {
		s.provedBy(helloClass).warm("-jar", s.artifact("boot2.jar"), "x").indexed(true).shows("Spring Boot 2.")
	}},
	{"Spring Boot 4 with PropertiesLauncher", mount25, func(s stage) {
		s.provedBy(helloClass).warm("-jar", s.artifact("boot4-properties.jar"), "x").indexed(true).shows("Spring Boot 4.")
	}},
	{"Quarkus, with the classes of its own loader", mount17, func(s stage) {
		s.provedBy("io.quarkus.runtime.Application").warm("-jar", s.artifact("quarkus/quarkus-run.jar"), "x").shows("Quarkus [x]")
	}},
	{"Micronaut in a shaded jar", mount25, func(s stage) {
		s.provedBy(helloClass).warm("-jar", s.artifact("micronaut.jar"), "x").shows("Micronaut [x]")
	}},
	{"Groovy", mount17, func(s stage) {
		s = s.provedBy("groovy.ui.GroovyMain")
		s.warm("-jar", s.artifact("groovy.jar"), "-e", "println((1..4).collect { it * it })").shows("[1, 4, 9, 16]")
		s.exiting(3).same(hit, "-jar", s.artifact("groovy.jar"), "-e", "println 'other'; System.exit(3)")
	}},
	{"H2", slices.Concat(mount25, older), func(s stage) {
		s.write("query.sql", "select 6 * 7;")
		s.provedBy("org.h2.tools.RunScript").
			warm("-cp", s.artifact("h2.jar"), "org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "query.sql", "-showResults").shows("--> 42")
	}},
}

// visiting makes each JVM a server, whose answer for url joins its output before it is told to end.
func (s stage) visiting(url string) stage {
	s.execute = func(cmd *exec.Cmd) rig.Result {
		output, err := os.Create(s.Path("output"))
		s.must(err)
		defer output.Close()
		cmd.Stdout, cmd.Stderr = output, output
		s.must(cmd.Start())
		s.Await("the server", func() bool { return strings.Contains(s.read(output.Name()), "hello from the application") })

		response, err := http.Get(url)
		s.must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		s.must(err)

		s.must(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // the code is compared
		return rig.Result{Stdout: s.read(output.Name()) + response.Status + string(page), Code: cmd.ProcessState.ExitCode()}
	}
	return s
}
