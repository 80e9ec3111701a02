package jdkhome

import (
	"bytes"
	"debug/buildinfo"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache"
)

// RealJava returns path if it is a java other than classfs, the java that it
// stands for if it is in a home of ours, or else "".
func RealJava(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || unix.Access(path, unix.X_OK) != nil {
		return ""
	}
	if !isLauncher(path, info) {
		return cache.Absolute(path)
	}
	// The links are followed one by one, as update-alternatives may lead to the home.
	for {
		if java, err := os.Readlink(filepath.Join(filepath.Dir(path), javaLink)); err == nil {
			return java
		}
		target, err := os.Readlink(path)
		if err != nil {
			return ""
		}
		if !filepath.IsAbs(target) {
			target = cache.Resolve(cache.Absolute(filepath.Dir(path))) + "/" + target
		}
		path = target
	}
}

// isLauncher recognises classfs and scripts that call it, which would call us again.
func isLauncher(path string, info os.FileInfo) bool {
	if info.Size() > 1<<20 { // The real java is a small stub.
		built, err := buildinfo.ReadFile(path)
		return err == nil && strings.HasSuffix(built.Path, "cmd/classfs")
	}
	text := bytes.ReplaceAll(head(path), []byte(`"`), nil)
	return isProgram(text) || bytes.HasPrefix(text, []byte("#!")) && bytes.Contains(text, []byte("classfs java"))
}

// isProgram reports whether a file's text is that of a program which [Make] has written.
func isProgram(text []byte) bool {
	return bytes.HasPrefix(text, []byte("#!")) && bytes.HasSuffix(text, []byte(" "+Command+"\n"))
}

// head returns the beginning of a file, or nothing.
func head(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 2048))
	return text
}
