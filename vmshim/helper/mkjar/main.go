// Command mkjar builds the helper library's jar, the same byte for byte wherever
// it is given JDK 17.
//
// Usage: mkjar JDK SOURCES JAR
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"classfs/jar"
)

const manifest = "Manifest-Version: 1.0\r\nAutomatic-Module-Name: classfs.helper\r\n\r\n"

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
	files, err := filepath.Glob(filepath.Join(sources, "classfs", "helper", "*.java"))
	if err != nil {
		return nil, err
	}
	options := []string{
		"-J-XX:TieredStopAtLevel=1", "--release", "11", "-encoding", "UTF-8", "-Xlint:all", "-Werror", "-d", classes,
		"-XDstringConcat=inline", // invokedynamic would add its own start-up to every JVM's
	}
	if out, err := exec.Command(filepath.Join(jdk, "bin", "javac"), append(options, files...)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("javac: %w\n%s", err, out)
	}
	// META-INF sorts first, where JarInputStream looks for it.
	if err := os.Mkdir(filepath.Join(classes, "META-INF"), 0o755); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(classes, "META-INF", "MANIFEST.MF"), []byte(manifest), 0o644); err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	err = jar.PackFolder(&packed, classes)
	return packed.Bytes(), err
}
