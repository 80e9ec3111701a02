package main

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// files holds the entries of a jar, by name.
type files map[string][]byte

// compile returns the files of a jar with the class Main, whose source is given.
func (ws *workspace) compile(ctx context.Context, source string) (files, error) {
	dir := ws.newPath("source")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "Main.java"), []byte(source), 0o600)); err != nil {
		return nil, err
	}
	javac := filepath.Join(ws.root, "build", "jdk", "default", "bin", "javac")
	if err := ws.run(ctx, program(javac, "--release", "17", filepath.Join(dir, "Main.java"))); err != nil {
		return nil, err
	}
	class, err := os.ReadFile(filepath.Join(dir, "Main.class"))
	return files{"Main.class": class}, err
}

func writeJar(path string, entries files) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	w := zip.NewWriter(f)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := writeEntry(w, name, entries[name]); err != nil {
			return err
		}
	}
	return errors.Join(w.Close(), f.Close())
}

func writeEntry(w *zip.Writer, name string, content []byte) error {
	entry, err := w.Create(name)
	if err == nil {
		_, err = entry.Write(content)
	}
	return err
}

// emptyClass returns the class file of a public class with no members.
func emptyClass(name string) []byte {
	const utf8Tag, classTag, java17, publicSuper = 1, 7, 61, 0x21
	class := []byte{0xca, 0xfe, 0xba, 0xbe}
	put := func(values ...uint16) {
		for _, v := range values {
			class = binary.BigEndian.AppendUint16(class, v)
		}
	}
	put(0, java17, 5) // constants 1 to 4 follow
	for i, name := range []string{name, "java/lang/Object"} {
		class = append(class, utf8Tag)
		put(uint16(len(name)))
		class = append(append(class, name...), classTag)
		put(uint16(2*i + 1))
	}
	put(publicSuper, 2, 4, 0, 0, 0, 0) // this, super; no interfaces, fields, methods or attributes
	return class
}

// generatedClasses returns n classes that only the named application has, a hundred to a package.
func generatedClasses(application string, n int) files {
	classes := files{}
	for i := range n {
		name := fmt.Sprintf("%s/p%d/C%d", application, i/100, i)
		classes[name+".class"] = emptyClass(name)
	}
	return classes
}
