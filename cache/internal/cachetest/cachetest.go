// Package cachetest makes caches, and things to put in them, for tests.
package cachetest

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"classfs/cache"
	"classfs/jar/jartest"
)

// Must returns value, and panics if there is an error: it cannot take a
// testing.TB next to the results of a call.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Is ends the test unless err is want.
func Is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// New returns an empty cache, and verifies it when the test ends.
func New(t testing.TB) *cache.Cache {
	t.Helper()
	c := Must(cache.Create(filepath.Join(t.TempDir(), "test.cfs")))
	t.Cleanup(func() {
		Verify(t, c)
		OK(t, c.Close())
	})
	return c
}

// Verify reopens the file of c, and ends the test if it is damaged.
func Verify(t testing.TB, c *cache.Cache) {
	t.Helper()
	fresh := Must(cache.Open(c.Path()))
	defer fresh.Close()
	OK(t, errors.Join(Now(fresh).Verify(nil)...))
}

// Now returns the latest ReadView.
func Now(c *cache.Cache) *cache.ReadView { return Must(c.ReadView()) }

// Class returns a well-formed class file with no members. Another salt makes
// another version of it.
func Class(name, salt string) jartest.Entry {
	b := []byte("\xca\xfe\xba\xbe\x00\x00\x00\x3d\x00\x06")
	for _, text := range []string{name, "java/lang/Object", salt} {
		b = append(binary.BigEndian.AppendUint16(append(b, 1), uint16(len(text))), text...)
	}
	b = append(b, 7, 0, 1, 7, 0, 2)    // Constants 4 and 5 are the two classes.
	b = append(b, 0, 0x21, 0, 4, 0, 5) // These are the flags, this and super.
	return jartest.File(name+".class", string(append(b, make([]byte, 8)...)))
}

// Noise returns n bytes that do not compress, the same for the same seed.
func Noise(seed byte, n int) string {
	b := make([]byte, n)
	Must(rand.NewChaCha8([32]byte{seed}).Read(b))
	return string(b)
}

// Jar writes a jar into a new folder and returns its path.
func Jar(t testing.TB, file string, entries ...jartest.Entry) string {
	t.Helper()
	return Rewrite(t, filepath.Join(t.TempDir(), file), entries...)
}

// Rewrite writes a jar at path, and returns that.
func Rewrite(t testing.TB, path string, entries ...jartest.Entry) string {
	t.Helper()
	return jartest.Save(t, path, jartest.Build(t, entries...))
}

// Add stores paths as a classpath named after the first.
func Add(t testing.TB, c *cache.Cache, paths ...string) cache.Added {
	t.Helper()
	added, err := c.Add(t.Context(), cache.AddRequest{Paths: paths})
	OK(t, err)
	return added
}

// Publish stores a with this image.
func Publish(t testing.TB, c *cache.Cache, a cache.Archive, image string) *cache.Archive {
	t.Helper()
	a.File = "app.jsa"
	OK(t, c.Publish(t.Context(), &a, jartest.Save(t, filepath.Join(t.TempDir(), a.File), []byte(image)), "", []byte("a/Main\n")))
	return &a
}

// AddVM stores a tiny runtime image with a program, a file and a link.
func AddVM(t testing.TB, c *cache.Cache, name string) *cache.VM {
	t.Helper()
	home := t.TempDir()
	OK(t, os.Chmod(jartest.Save(t, home+"/bin/java", []byte("#!/bin/sh\n")), 0o755))
	jartest.Save(t, home+"/release", []byte("JAVA_VERSION=25\n"))
	OK(t, os.Symlink("release", home+"/link"))
	vm, err := c.AddVM(t.Context(), name, "identity", home)
	OK(t, err)
	return vm
}

// Flip inverts one byte of a file in place.
func Flip(t testing.TB, path string, offset int64) {
	t.Helper()
	f := Must(os.OpenFile(path, os.O_RDWR, 0))
	b := []byte{0}
	Must(f.ReadAt(b, offset))
	Must(f.WriteAt([]byte{^b[0]}, offset))
	OK(t, f.Close())
}

// Names returns the names in a table.
func Names[T any](table cache.Table[T]) []string {
	var names []string
	for _, o := range Must(table.List()) {
		names = append(names, o.Name)
	}
	return names
}
