package main

import (
	"fmt"
	"path/filepath"
	"strconv"
)

// An app is a workload: java's arguments, and what counts as done.
type app struct {
	name string
	// jar is in build/apps, or absolute.
	jar string
	// boot marks a Spring Boot fat jar, which by hand is extracted first.
	boot bool
	// exposed marks an app that listens on every address, whatever it is told.
	exposed bool
	// libraries is the folder in build/apps of further jars that the app reads.
	libraries string
	// args may hold the placeholders below.
	args []string
	// ready is the URL path that a service must answer with 200. Without one,
	// the app is done when it exits with 0.
	ready string
}

// Placeholders in an app's arguments.
const (
	jarPlaceholder       = "{jar}"
	portPlaceholder      = "{port}"
	rootPlaceholder      = "{root}" // the repository's top folder
	workspacePlaceholder = "{workspace}"
)

var sample = app{
	name: "sample", jar: "sample.jar", boot: true, ready: "/books",
	args: []string{"-Djava.io.tmpdir=" + workspacePlaceholder, "-jar", jarPlaceholder, "--server.port=" + portPlaceholder},
}

var apps = []app{
	sample,
	{
		name: "zipkin", jar: "zipkin.jar", boot: true, ready: "/health",
		args: []string{"-jar", jarPlaceholder, "--armeria.ports[0].ip=127.0.0.1", "--armeria.ports[0].port=" + portPlaceholder, "--armeria.ports[0].protocols[0]=http"},
	},
	{
		name: "s3mock", jar: "s3mock.jar", boot: true, exposed: true, ready: "/",
		args: []string{"-Djava.io.tmpdir=" + workspacePlaceholder, "-jar", jarPlaceholder, "--server.address=127.0.0.1", "--server.port=0", "--com.adobe.testing.s3mock.httpPort=" + portPlaceholder},
	},
	{ // No option of classfs was tuned on this large application.
		name: "openapi-generator", jar: "openapi-generator-cli.jar",
		args: []string{"-jar", jarPlaceholder, "generate", "-g", "go", "-o", "generated", "-i", rootPlaceholder + "/integration/bench/library.yaml"},
	},
	{
		name: "h2", jar: "h2.jar", ready: "/",
		args: []string{"-Dh2.bindAddress=127.0.0.1", "-cp", jarPlaceholder, "org.h2.tools.Server", "-web", "-webPort", portPlaceholder, "-properties", "null"},
	},
	{
		name: "wiremock", jar: "wiremock-standalone.jar", ready: "/__admin/mappings",
		args: []string{"-jar", jarPlaceholder, "--bind-address", "127.0.0.1", "--port", portPlaceholder},
	},
	{
		name: "quarkus", jar: "quarkus/quarkus-run.jar", libraries: "quarkus", ready: "/hello",
		args: []string{"-Dserver.port=" + portPlaceholder, "-jar", jarPlaceholder},
	},
	{
		name: "micronaut", jar: "micronaut.jar", ready: "/hello",
		args: []string{"-jar", jarPlaceholder, "--server.port=" + portPlaceholder},
	},
	{
		name: "groovy", jar: "groovy.jar",
		args: []string{"-jar", jarPlaceholder, "-e", "println((1..10).sum { it * it })"},
	},
}

func (a app) key() string { return a.name }

func (a app) isService() bool { return a.ready != "" }

// url returns what a service on this port must answer.
func (a app) url(port int) string { return "http://127.0.0.1:" + strconv.Itoa(port) + a.ready }

type jdk struct {
	feature int
	home    string
}

func findJDK(feature int) (jdk, error) {
	home, err := realPath(filepath.Join("build", "jdk", strconv.Itoa(feature)))
	if err != nil {
		return jdk{}, fmt.Errorf("no JDK %d (make setup): %w", feature, err)
	}
	return jdk{feature, home}, nil
}

func (j jdk) java() string { return filepath.Join(j.home, "bin", "java") }
