package harness

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

var compiled = struct {
	sync.Mutex
	classes map[string][]jartest.Entry
}{classes: map[string][]jartest.Entry{}}

// Compile returns the class files of sources for a release, such as "11".
// It runs javac only once in a test process for the same arguments.
func Compile(t testing.TB, release string, sources ...jartest.Entry) []jartest.Entry {
	t.Helper()
	compiled.Lock()
	defer compiled.Unlock()
	key := fmt.Sprint(release, sources)
	if compiled.classes[key] == nil {
		compiled.classes[key] = jartest.Compile(t, testenv.JDK(t, 17), release, sources...)
	}
	return slices.Clone(compiled.classes[key])
}

// Sources returns the files in dir that match the patterns.
func Sources(t testing.TB, dir fs.FS, patterns ...string) (sources []jartest.Entry) {
	t.Helper()
	for _, pattern := range patterns {
		names, err := fs.Glob(dir, pattern)
		testenv.Must(t, err)
		for _, name := range names {
			content, err := fs.ReadFile(dir, name)
			testenv.Must(t, err)
			sources = append(sources, jartest.File(name, string(content)))
		}
	}
	return sources
}
