package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
)

const (
	manyJars = 150
	// The difference sought is small beside a JVM's own jitter, and a run is short.
	launcherRunsFactor = 20
)

// launcherOverhead sets a warm `classfs java` against the very command that it
// execs, for a program that does nothing. The difference is the launcher's cost.
func launcherOverhead(ctx context.Context, b *bench) error {
	for _, j := range b.jdks {
		t := table{Section: "launcher", Subject: fmt.Sprintf("an empty program with %d jars", manyJars), JDK: j.feature, Unit: "ms"}
		err := b.compare(ctx, t, b.runs*launcherRunsFactor, func(l *lab) ([]contender, error) {
			return withAndWithoutLauncher(ctx, l, j)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func withAndWithoutLauncher(ctx context.Context, l *lab, j jdk) ([]contender, error) {
	a, err := emptyProgram(ctx, l, j)
	if err != nil {
		return nil, err
	}
	c := l.newCache()
	if _, err := c.warm(ctx, j, a, c.path+".d/"); err != nil {
		return nil, err
	}
	plan, err := l.output(ctx, c.classfs(j).with("explain").with(a.args...))
	if err != nil {
		return nil, err
	}
	// The plan's first line is quoted for a shell, so a shell takes it apart.
	line, _, _ := strings.Cut(plan, "\n")
	words, err := l.output(ctx, program("bash", "-c", `printf '%s\0' `+line))
	if err != nil {
		return nil, err
	}
	direct := program(strings.Split(strings.TrimSuffix(words, "\x00"), "\x00")...)

	timed := func(cmd command) func(context.Context) (float64, error) {
		return func(ctx context.Context) (float64, error) { return l.timed(ctx, cmd) }
	}
	return []contender{
		{name: "the command it execs", baseline: true, measure: timed(direct)},
		{name: "classfs java", measure: timed(c.classfs(j).with("java").with(a.args...))},
	}, nil
}

// emptyProgram makes an app whose main class, in the first of many jars, returns at once.
func emptyProgram(ctx context.Context, l *lab, j jdk) (app, error) {
	dir := l.newPath("program")
	source := "public class Main { public static void main(String[] args) {} }"
	if err := os.CopyFS(dir, fstest.MapFS{"Main.java": {Data: []byte(source)}}); err != nil {
		return app{}, err
	}
	if err := l.run(ctx, program(j.tool("javac"), filepath.Join(dir, "Main.java"))); err != nil {
		return app{}, err
	}
	class, err := os.ReadFile(filepath.Join(dir, "Main.class"))
	if err != nil {
		return app{}, err
	}

	jars := make([]string, manyJars)
	for i := range jars {
		jars[i] = filepath.Join(dir, fmt.Sprintf("library-%d.jar", i))
		manifest := fmt.Appendf(nil, "Manifest-Version: 1.0\nImplementation-Title: library-%d\n", i)
		files := fstest.MapFS{"META-INF/MANIFEST.MF": {Data: manifest}}
		if i == 0 {
			files["Main.class"] = &fstest.MapFile{Data: class}
		}
		if err := writeJar(jars[i], files); err != nil {
			return app{}, err
		}
	}
	return app{args: []string{"-cp", strings.Join(jars, ":"), "Main"}}, nil
}

func writeJar(path string, files fstest.MapFS) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := zip.NewWriter(f)
	return errors.Join(w.AddFS(files), w.Close(), f.Close())
}
