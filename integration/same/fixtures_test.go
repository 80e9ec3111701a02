package same

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"classfs/integration/harness"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

type entries = []jartest.Entry

// classes returns the class files whose names begin with prefix. Those that
// print an edition print the given one, a single digit, so all editions have one size.
func (c comparison) classes(prefix string, edition int) entries {
	var picked entries
	for _, e := range c.compile() {
		if strings.HasPrefix(e.Name, prefix) {
			e.Body = strings.ReplaceAll(e.Body, "edition-0", "edition-"+strconv.Itoa(edition))
			e.Stored = true
			picked = append(picked, e)
		}
	}
	return picked
}

func (c comparison) compile() entries {
	release, patterns := "11", []string{"*.java", "*/*.java", "*/*/*.java"}
	if c.feature == 8 {
		release, patterns = "8", []string{"app/*.java", "lib/*.java"}
	}
	return harness.Compile(c.T, release, harness.Sources(c.T, os.DirFS("testdata"), patterns...)...)
}

func (c comparison) jar(name string, parts ...entries) string {
	return c.Write(name, string(jartest.Build(c.T, slices.Concat(parts...)...)))
}

func (c comparison) folder(name string, content entries) {
	for _, e := range content {
		if !strings.HasSuffix(e.Name, "/") {
			c.Write(name+"/"+e.Name, e.Body)
		}
	}
}

func manifest(lines ...string) entries { return entries{jartest.Manifest(lines...)} }

// who is the resource of which the application lists every copy.
func who(name string) entries { return entries{jartest.File("who.txt", name)} }

func (c comparison) application(edition int) entries {
	return slices.Concat(c.classes("app/Main", edition), c.classes("check/", edition), who("app"))
}

func (c comparison) library(name string, edition int) entries {
	return slices.Concat(c.classes("lib/", edition), who(name))
}

// appJar writes app.jar, which holds the library too.
func (c comparison) appJar(edition int) string {
	return c.jar("app.jar", manifest("Main-Class: app.Main"), c.application(edition), c.classes("lib/", edition))
}

// patchingJar writes an app.jar whose own code can define a class from bytes.
func (c comparison) patchingJar() {
	c.jar("app.jar", manifest("Main-Class: app.Main"), c.classes("app/", 1), c.classes("lib/", 1))
}

// twoJars writes app.jar and lib.jar.
func (c comparison) twoJars() {
	c.jar("app.jar", c.application(1))
	c.jar("lib.jar", c.library("lib", 1))
}

// app returns the arguments that run app.jar with the options in front and one check.
func app(check string, options ...string) []string {
	return slices.Concat(options, []string{"-jar", "app.jar", "check." + check})
}

func (c comparison) artifact(name string) string { return testenv.Artifact(c.T, name) }
