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

// launcherOverhead compares a warm `classfs java` with the very command that it
// execs, for a program that does nothing. The difference is the launcher's cost.
func launcherOverhead(ctx context.Context, b *bench) error {
	a, err := b.emptyProgram(ctx)
	if err != nil {
		return err
	}
	contenders := make([][]contender[float64], len(b.jdks))
	group := parallelGroup()
	for i, j := range b.jdks {
		group.Go(func() (err error) {
			contenders[i], err = b.withAndWithoutLauncher(ctx, j, a)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, j := range b.jdks {
		t := results.Table{Section: "launcher", Subject: fmt.Sprintf("an empty program with %d jars", manyJars), JDK: j.feature, Unit: "ms"}
		if err := b.compareFigures(ctx, t, b.runs*launcherRunsFactor, contenders[i]); err != nil {
			return err
		}
	}
	return nil
}

func (ws *workspace) withAndWithoutLauncher(ctx context.Context, j jdk, a app) ([]contender[float64], error) {
	c, err := ws.newCache()
	if err != nil {
		return nil, err
	}
	classfs := c.classfs(j).withEnv("CLASSFS_LOG=")
	if err := c.warm(ctx, classfs, a); err != nil {
		return nil, err
	}
	plan, err := ws.output(ctx, classfs.with("explain").with(a.args...))
	if err != nil {
		return nil, err
	}
	// The plan's first line is quoted for a shell, so a shell takes it apart.
	line, _, _ := strings.Cut(plan, "\n")
	words, err := ws.output(ctx, program("bash", "-c", `printf '%s\0' `+line))
	direct := ws.timer("the command it execs", program(strings.Split(strings.TrimSuffix(words, "\x00"), "\x00")...))
	direct.baseline = true
	return []contender[float64]{direct, ws.timer("classfs java", classfs.with("java").with(a.args...))}, err
}

// emptyProgram makes an app whose main class, in the first of many jars, returns at once.
func (ws *workspace) emptyProgram(ctx context.Context) (app, error) {
	entries, err := ws.compile(ctx, emptyMain)
	if err != nil {
		return app{}, err
	}
	jars := make([]string, manyJars)
	for i := range jars {
		jars[i] = ws.newPath("library.jar")
		entries["META-INF/MANIFEST.MF"] = fmt.Appendf(nil, "Manifest-Version: 1.0\nImplementation-Title: library-%d\n", i)
		if err := writeJar(jars[i], entries); err != nil {
			return app{}, err
		}
		clear(entries)
	}
	return app{args: []string{"-cp", strings.Join(jars, ":"), "Main"}}, nil
}
