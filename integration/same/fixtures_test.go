package same

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

type entries = []jartest.Entry

// compiled holds the classes of testdata, by the release that they are for.
var compiled struct {
	sync.Mutex
	classes map[string]entries
}

// classes returns the class files whose names begin with prefix. Those that
// print an edition print the given one, a single digit, so all editions have one size.
func (s stage) classes(prefix string, edition int) entries {
	var picked entries
	for _, e := range s.compile() {
		if strings.HasPrefix(e.Name, prefix) {
			e.Body = strings.ReplaceAll(e.Body, "edition-0", "edition-"+strconv.Itoa(edition))
			e.Stored = true
			picked = append(picked, e)
		}
	}
	return picked
}

func (s stage) compile() entries {
	release, patterns := "11", []string{"*.java", "*/*.java", "*/*/*.java"}
	if s.feature == 8 {
		release, patterns = "8", []string{"app/*.java", "lib/*.java"}
	}
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.classes == nil {
		compiled.classes = map[string]entries{}
	}
	if compiled.classes[release] == nil {
		var sources entries
		for _, pattern := range patterns {
			names, err := fs.Glob(os.DirFS("testdata"), pattern)
			s.must(err)
			for _, name := range names {
				sources = append(sources, jartest.File(name, s.read("testdata/"+name)))
			}
		}
		compiled.classes[release] = jartest.Compile(s.T, testenv.JDK(s.T, 17), release, sources...)
	}
	return compiled.classes[release]
}

func (s stage) read(path string) string {
	s.T.Helper()
	content, err := os.ReadFile(path)
	s.must(err)
	return string(content)
}

// write makes or overwrites a file in the working folder, and returns its path.
func (s stage) write(name, content string) string {
	return jartest.Save(s.T, s.Path(name), []byte(content))
}

func (s stage) jar(name string, parts ...entries) string {
	return s.write(name, string(jartest.Build(s.T, slices.Concat(parts...)...)))
}

func (s stage) folder(name string, content entries) {
	for _, e := range content {
		if !strings.HasSuffix(e.Name, "/") {
			s.write(name+"/"+e.Name, e.Body)
		}
	}
}

func manifest(lines ...string) entries { return entries{jartest.Manifest(lines...)} }

// who is the resource of which the application lists every copy.
func who(name string) entries { return entries{jartest.File("who.txt", name)} }

func (s stage) application(edition int) entries {
	return slices.Concat(s.classes("app/Main", edition), s.classes("check/", edition), who("app"))
}

func (s stage) library(name string, edition int) entries {
	return slices.Concat(s.classes("lib/", edition), who(name))
}

// appJar writes app.jar, which holds the library too.
func (s stage) appJar(edition int) string {
	return s.jar("app.jar", manifest("Main-Class: app.Main"), s.application(edition), s.classes("lib/", edition))
}

// patchingJar writes an app.jar whose own code can define a class from bytes.
func (s stage) patchingJar() {
	s.jar("app.jar", manifest("Main-Class: app.Main"), s.classes("app/", 1), s.classes("lib/", 1))
}

// twoJars writes app.jar and lib.jar.
func (s stage) twoJars() {
	s.jar("app.jar", s.application(1))
	s.jar("lib.jar", s.library("lib", 1))
}

// app returns the arguments that run app.jar with the options in front and one check.
func app(check string, options ...string) []string {
	return slices.Concat(options, []string{"-jar", "app.jar", "check." + check})
}

// tool runs a program other than java, which must succeed.
func (s stage) tool(program string, args ...string) {
	s.T.Helper()
	if r := s.Exec(s.Command(program, args...)); r.Code != 0 {
		s.T.Fatalf("%s %q: exit %d\n%s%s", program, args, r.Code, r.Stdout, r.Stderr)
	}
}

func (s stage) artifact(name string) string { return testenv.Artifact(s.T, name) }
