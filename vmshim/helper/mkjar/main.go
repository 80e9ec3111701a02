// Command mkjar builds a jar that classfs embeds, the same byte for byte wherever
// it is given JDK 17. SOURCES holds classfs/*/*.java, and may hold META-INF.
//
// Usage: mkjar JDK SOURCES JAR
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"classfs/jar"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: mkjar JDK SOURCES JAR")
	}
	built, err := build(os.Args[1], os.Args[2])
	if err == nil {
		err = os.WriteFile(os.Args[3], built, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func build(jdk, sources string) (_ []byte, err error) {
	classes, err := os.MkdirTemp("", "mkjar")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(classes)) }()
	files, err := filepath.Glob(filepath.Join(sources, "classfs", "*", "*.java"))
	if err != nil {
		return nil, err
	}
	options := []string{
		"-J-XX:TieredStopAtLevel=1", "--release", "11", "-encoding", "UTF-8", "-Xlint:all", "-Werror", "-d", classes,
		"-XDstringConcat=inline", // Using invokedynamic would slow down every JVM's start.
	}
	if out, err := exec.Command(filepath.Join(jdk, "bin", "javac"), append(options, files...)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("javac: %w\n%s", err, out)
	}
	var packed bytes.Buffer
	// META-INF sorts first, where JarInputStream looks for it.
	switch err := os.CopyFS(filepath.Join(classes, "META-INF"), os.DirFS(filepath.Join(sources, "META-INF"))); {
	case errors.Is(err, os.ErrNotExist):
		err = packFiles(&packed, classes)
		return packed.Bytes(), err
	case err != nil:
		return nil, err
	}
	err = jar.PackFolder(&packed, classes)
	return packed.Bytes(), err
}

// packFiles writes a jar without folders. On the boot class path those would be
// resources that hide the application's.
func packFiles(w io.Writer, dir string) error {
	out := jar.NewWriter(w)
	err := jar.WalkFolder(dir, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		return errors.Join(err, out.Store(name, bytes.NewReader(content)))
	})
	return errors.Join(err, out.Close())
}
