package main

import (
	"archive/zip"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"classfs/integration/bench/results"
)

const classesPerApp = 10_000

// loaderMain loads classes from a list until it has as many as its argument says.
const loaderMain = `public class Main {
	public static void main(String[] args) throws Exception {
		int left = Integer.parseInt(args[0]);
		for (String name : new String(Main.class.getResourceAsStream("/names").readAllBytes()).split("\n")) {
			try {
				Class.forName(name, false, Main.class.getClassLoader());
				if (--left == 0) return;
			} catch (LinkageError needsAnOptionalLibrary) {
			}
		}
		throw new IllegalStateException(left + " classes short");
	}
}`

// concurrentStarts measures how long many JVMs, started at once, take until the last has
// loaded its classes: with no cache, an empty one and a warm one.
func concurrentStarts(ctx context.Context, b *bench) error {
	a, err := b.classLoadingProgram(ctx)
	if err != nil {
		return err
	}
	for _, n := range b.concurrent {
		t := results.Table{Section: fmt.Sprintf("%d JVMs at once", n), Unit: "ms"}
		if err := b.compareVariants(ctx, t, min(b.runs, maxLongRuns), []app{a}, []variant{plainVariant, firstVariant, mountVariant}, b.startTime(n)); err != nil {
			return err
		}
	}
	return nil
}

// classLoadingProgram makes an app that loads real classes: those of the sample's libraries.
func (ws *workspace) classLoadingProgram(ctx context.Context) (app, error) {
	dir := ws.newPath("libraries")
	if err := ws.run(ctx, program("unzip", "-qj", ws.jar(sample), "BOOT-INF/lib/*.jar", "-d", dir)); err != nil {
		return app{}, err
	}
	entries, err := ws.compile(ctx, loaderMain)
	if err != nil {
		return app{}, err
	}
	libraries, err := filepath.Glob(filepath.Join(dir, "*.jar"))
	if err != nil {
		return app{}, err
	}
	for _, library := range libraries {
		names, err := classNames(library)
		if err != nil {
			return app{}, err
		}
		entries["names"] = append(entries["names"], names...)
	}
	a := app{
		name: fmt.Sprintf("loading %d classes", classesPerApp), jar: ws.newPath("loader.jar"),
		args: []string{"-cp", jarPlaceholder + ":" + strings.Join(libraries, ":"), "Main", strconv.Itoa(classesPerApp)},
	}
	return a, writeJar(a.jar, entries)
}

// classNames returns the names of a jar's classes, one to a line.
func classNames(path string) (lines []byte, err error) {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer jar.Close()
	for _, entry := range jar.File {
		// A hyphen marks what is no ordinary class: META-INF, module-info, package-info.
		if name, ok := strings.CutSuffix(entry.Name, ".class"); ok && !strings.Contains(name, "-") {
			lines = fmt.Appendln(lines, strings.ReplaceAll(name, "/", "."))
		}
	}
	return lines, nil
}
