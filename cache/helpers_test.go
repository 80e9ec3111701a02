package cache_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/jar/jartest"
)

// contents returns the files of a tree by path, with those of nested jars.
func contents(s *cache.ReadView, tree cache.ID) (map[string]string, error) {
	t, err := s.Tree(tree)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	// The entries are found by position, as the mount finds them.
	for position := 0; ; position++ {
		spot, err := s.Locate(t, position)
		if errors.Is(err, cache.ErrNotFound) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if e := spot.Entry(); e.Kind != cache.Folder && e.Kind != cache.Nested {
			b, err := s.ReadAll(e.Ref)
			if err != nil {
				return nil, err
			}
			files[(spot.Within + "!/" + spot.Tree.Path(spot.Index))[2:]] = string(b)
		}
	}
}

// unzip is contents by the standard library.
func unzip(archive string) map[string]string {
	r, _ := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if r == nil {
		return nil
	}
	files := map[string]string{}
	for _, f := range r.File {
		if !strings.HasSuffix(f.Name, "/") {
			files[f.Name] = string(ct.Must(io.ReadAll(ct.Must(f.Open()))))
		}
	}
	for name, body := range maps.Clone(files) {
		if strings.HasSuffix(name, "ar") {
			for inner, body := range unzip(body) {
				files[name+"!/"+inner] = body
			}
		}
	}
	return files
}

func readFile(path string) string { return string(ct.Must(os.ReadFile(path))) }

func read(c *cache.Cache, blob cache.ID) string { return string(ct.Must(ct.Now(c).ReadAll(blob))) }

// checkJar fails the test unless j has the bytes of the file at path, and these files.
func checkJar(t *testing.T, c *cache.Cache, j cache.Jar, path string, want map[string]string) {
	t.Helper()
	if read(c, j.Blob) != readFile(path) {
		t.Errorf("%s does not read back as it was", path)
	}
	if got := ct.Must(contents(ct.Now(c), j.Tree)); !maps.Equal(got, want) {
		t.Errorf("%s holds %.20q, want %.20q", path, got, want)
	}
}

// checkUnchanged fails the test if do changes the file at path.
func checkUnchanged(t *testing.T, path string, do func()) {
	t.Helper()
	before := readFile(path)
	if do(); readFile(path) != before {
		t.Errorf("%s has changed", path)
	}
}

func tryAdd(t *testing.T, c *cache.Cache, paths ...string) error {
	_, err := c.Add(t.Context(), cache.AddRequest{Paths: paths})
	return err
}

// library returns n classes of about a kilobyte each, compressed.
func library(pkg string, n int) []jartest.Entry {
	classes := make([]jartest.Entry, n)
	for i := range classes {
		classes[i] = ct.Class(fmt.Sprintf("%s/C%d", pkg, i), fmt.Sprintf("%x", ct.Noise(byte(i), 1000)))
	}
	return classes
}

// fatJar returns the entries of a Spring Boot jar.
func fatJar(t testing.TB, salt string, libs ...jartest.Entry) []jartest.Entry {
	t.Helper()
	return slices.Concat(
		[]jartest.Entry{jartest.Manifest("Main-Class: org.springframework.boot.loader.launch.JarLauncher", "Start-Class: app.Main",
			"Spring-Boot-Classes: BOOT-INF/classes/", "Spring-Boot-Lib: BOOT-INF/lib/")},
		jartest.Under("BOOT-INF/classes/", jartest.File("", ""), ct.Class("app/Main", salt)),
		jartest.Under("BOOT-INF/lib/", libs...))
}

// keepAll is the choice of a compaction that drops only what is superseded or damaged.
func keepAll(s *cache.KeepSet) bool {
	for _, p := range s.Classpaths {
		s.Keep(p.ID, math.MaxInt64)
	}
	for _, a := range s.Archives {
		s.Keep(a.ID, math.MaxInt64)
	}
	for _, vm := range s.VMs {
		s.Keep(vm.ID, math.MaxInt64)
	}
	return true
}

func compact(t *testing.T, c *cache.Cache) {
	t.Helper()
	ct.OK(t, c.Compact(t.Context(), cache.Compaction{Choose: keepAll}))
}

// openCopy opens a cache file with these bytes in dir.
func openCopy(t *testing.T, dir string, b []byte) *cache.Cache {
	t.Helper()
	c, err := cache.Open(jartest.Save(t, dir+"/copy.cfs", b))
	ct.OK(t, err)
	return c
}
