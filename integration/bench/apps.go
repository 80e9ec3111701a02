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
	// libraries is the folder in build/apps of further jars that it reads.
	libraries string
	// args may hold the placeholders below.
	args []string
	// ready is the URL path that a service must answer with 200. Without one,
	// the app is done when it exits with 0.
	ready string
}

// Placeholders in an app's arguments.
const (
	theJar  = "{jar}"
	thePort = "{port}"
	theRoot = "{root}" // the repository's top folder
	theLab  = "{lab}"
)

var sample = app{
	name: "sample", jar: "sample.jar", boot: true, ready: "/books",
	args: []string{"-Djava.io.tmpdir=" + theLab, "-jar", theJar, "--server.port=" + thePort},
}

var apps = []app{
	sample,
	{
		name: "zipkin", jar: "zipkin.jar", boot: true, ready: "/health",
		args: []string{"-jar", theJar, "--armeria.ports[0].ip=127.0.0.1", "--armeria.ports[0].port=" + thePort, "--armeria.ports[0].protocols[0]=http"},
	},
	{
		name: "s3mock", jar: "s3mock.jar", boot: true, exposed: true, ready: "/",
		args: []string{"-Djava.io.tmpdir=" + theLab, "-jar", theJar, "--server.address=127.0.0.1", "--server.port=0", "--com.adobe.testing.s3mock.httpPort=" + thePort},
	},
	{ // The large application on which nothing is tuned.
		name: "openapi-generator", jar: "openapi-generator-cli.jar",
		args: []string{"-jar", theJar, "generate", "-g", "go", "-o", "generated", "-i", theRoot + "/integration/bench/library.yaml"},
	},
	{
		name: "h2", jar: "h2.jar", ready: "/",
		args: []string{"-Dh2.bindAddress=127.0.0.1", "-cp", theJar, "org.h2.tools.Server", "-web", "-webPort", thePort, "-properties", "null"},
	},
	{
		name: "wiremock", jar: "wiremock-standalone.jar", ready: "/__admin/mappings",
		args: []string{"-jar", theJar, "--bind-address", "127.0.0.1", "--port", thePort},
	},
	{
		name: "quarkus", jar: "quarkus/quarkus-run.jar", libraries: "quarkus", ready: "/hello",
		args: []string{"-Dserver.port=" + thePort, "-jar", theJar},
	},
	{
		name: "micronaut", jar: "micronaut.jar", ready: "/hello",
		args: []string{"-jar", theJar, "--server.port=" + thePort},
	},
	{
		name: "groovy", jar: "groovy.jar",
		args: []string{"-jar", theJar, "-e", "println((1..10).sum { it * it })"},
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
