package main

import (
	"context"
	"fmt"
	"strings"

	"classfs/integration/bench/results"
)

const (
	manyJars = 150
	// The difference sought is small beside a JVM's own jitter, and a run is short.
	launcherRunsFactor = 20

	emptyMain = "public class Main { public static void main(String[] args) {} }"
)

// launcherOverhead sets a warm `classfs java` against the very command that it
// execs, for a program that does nothing. The difference is the launcher's cost.
func launcherOverhead(ctx context.Context, b *bench) error {
	a, err := b.emptyProgram(ctx)
	if err != nil {
		return err
	}
	fields := make([][]contender[float64], len(b.jdks))
	group := untimed()
	for i, j := range b.jdks {
		group.Go(func() (err error) {
			fields[i], err = b.withAndWithoutLauncher(ctx, j, a)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, j := range b.jdks {
		t := results.Table{Section: "launcher", Subject: fmt.Sprintf("an empty program with %d jars", manyJars), JDK: j.feature, Unit: "ms"}
		if err := b.compareFigures(ctx, t, b.runs*launcherRunsFactor, fields[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) withAndWithoutLauncher(ctx context.Context, j jdk, a app) ([]contender[float64], error) {
	c, err := l.newCache()
	if err != nil {
		return nil, err
	}
	classfs := c.classfs(j).withEnv("CLASSFS_LOG=")
	if err := c.warm(ctx, classfs, a); err != nil {
		return nil, err
	}
	plan, err := l.output(ctx, classfs.with("explain").with(a.args...))
	if err != nil {
		return nil, err
	}
	// The plan's first line is quoted for a shell, so a shell takes it apart.
	line, _, _ := strings.Cut(plan, "\n")
	words, err := l.output(ctx, program("bash", "-c", `printf '%s\0' `+line))
	direct := l.timer("the command it execs", program(strings.Split(strings.TrimSuffix(words, "\x00"), "\x00")...))
	direct.baseline = true
	return []contender[float64]{direct, l.timer("classfs java", classfs.with("java").with(a.args...))}, err
}

// emptyProgram makes an app whose main class, in the first of many jars, returns at once.
func (l *lab) emptyProgram(ctx context.Context) (app, error) {
	entries, err := l.compile(ctx, emptyMain)
	if err != nil {
		return app{}, err
	}
	jars := make([]string, manyJars)
	for i := range jars {
		jars[i] = l.newPath("library.jar")
		entries["META-INF/MANIFEST.MF"] = fmt.Appendf(nil, "Manifest-Version: 1.0\nImplementation-Title: library-%d\n", i)
		if err := writeJar(jars[i], entries); err != nil {
			return app{}, err
		}
		clear(entries)
	}
	return app{args: []string{"-cp", strings.Join(jars, ":"), "Main"}}, nil
}
