package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"classfs/integration/bench/results"
)

// sleeperMain prints a line and sleeps if it has an argument.
const sleeperMain = `public class Main {
	public static void main(String[] args) throws Exception {
		if (args.length == 0) return;
		System.out.println("asleep");
		Thread.sleep(Long.MAX_VALUE);
	}
}`

// catalog times every command, and walks of the mount, on a cache with one
// application and on one with many. A command that works on one application
// should take as long in both, and a walk as long for each entry. The commands
// use the cache up, so this is for the last JDK and the last number of CPUs only.
func catalog(ctx context.Context, b *bench) error {
	defer func(all []cpuLimit) { b.limits = all }(b.limits)
	b.limits = b.limits[len(b.limits)-1:]
	main, err := b.compile(ctx, sleeperMain)
	if err != nil {
		return err
	}
	for _, n := range slices.Compact([]int{1, b.catalog}) {
		c, jars, err := b.fill(ctx, n, main)
		if err != nil {
			return err
		}
		t := results.Table{Section: "catalog", Subject: fmt.Sprintf("%d × %d classes", n, classesPerApp)}
		row, err := c.bytesPerJarByte("empty classes", jars...)
		if err != nil {
			return err
		}
		space := withDetail(t, "space")
		space.Unit, space.Rows = "cache bytes per jar byte", []results.Row{row}
		err = errors.Join(b.publish(space), b.timeWalks(ctx, withDetail(t, "walks"), c), b.timeCommands(ctx, withDetail(t, "commands"), c, jars[0], main), c.remove())
		if err != nil {
			return err
		}
	}
	return nil
}

// fill returns a cache with n generated applications, and their jars.
func (ws *workspace) fill(ctx context.Context, n int, main files) (*cache, []string, error) {
	c, err := ws.newCache()
	if err != nil {
		return nil, nil, err
	}
	jars, group := make([]string, n), parallelGroup()
	for i := range jars {
		jars[i] = ws.newPath("app.jar")
		group.Go(func() error {
			if err := writeApplication(jars[i], main); err != nil {
				return err
			}
			return ws.run(ctx, c.add(jars[i]))
		})
	}
	return c, jars, group.Wait()
}

// writeApplication writes a jar with main and with classes that no other jar has.
func writeApplication(jar string, main files) error {
	entries := generatedClasses("app"+rand.Text(), classesPerApp)
	maps.Copy(entries, main)
	return writeJar(jar, entries)
}

// timeCommands runs every command on one more application.
// Each step needs the one before, so there is one round.
func (b *bench) timeCommands(ctx context.Context, t results.Table, c *cache, first string, main files) error {
	j := b.jdks[len(b.jdks)-1]
	t.JDK, t.Unit = j.feature, "ms"
	jar := filepath.Join(b.dir, "further.jar")
	run := []string{"-cp", jar, "Main"}
	step := func(name string, args ...string) contender[float64] {
		return b.timer(strings.TrimSuffix(name, " --"), c.classfs(j).with(strings.Fields(name)...).with(args...))
	}
	// withNewClasses rewrites the jar before each run of a step.
	withNewClasses := func(step contender[float64]) contender[float64] {
		measure := step.measure
		step.measure = func(ctx context.Context) (float64, error) {
			if err := writeApplication(jar, main); err != nil {
				return 0, err
			}
			return measure(ctx)
		}
		return step
	}
	withNote := func(note string, step contender[float64]) contender[float64] {
		step.name += ", " + note
		return step
	}
	return b.compareFigures(ctx, t, min(b.runs, 1), []contender[float64]{
		c.mountTimer("mount", true),
		withNewClasses(step("add", c.path, jar)),
		withNote("a miss", step("java", run...)),
		step("wait"),
		withNote("a hit", step("java", run...)),
		step("explain", run...),
		step("explain --check", run...),
		withNewClasses(step("train --", run...)),
		withNewClasses(step("prepare --", run...)),
		withNewClasses(b.dumpTimer(c.classfs(j), launch{java: program(j.java()), app: app{args: append(run, "stay")}})),
		step("stats"),
		step("stats --classpaths"),
		step("stats --stale"),
		step("stats --classes"),
		step("stats --archives"),
		step("stats --jvms"),
		step("list", filepath.Dir(c.path)),
		step("home", b.newPath("home")),
		step("verify"),
		step("limit"),
		step("share --private"),
		step("vm add --modules java.base", c.path, j.home),
		c.mountTimer("unmount", false),
		step("remove", c.path, "classpaths/"+strings.TrimSuffix(filepath.Base(first), ".jar")),
		step("gc"),
		step("destroy", c.path),
	})
}

// dumpTimer returns the contender that builds an archive for a JVM that sleeps.
func (ws *workspace) dumpTimer(classfs command, sleeper launch) contender[float64] {
	return contender[float64]{name: "dump", measure: func(ctx context.Context) (ms float64, err error) {
		vm, err := ws.startJVM(sleeper)
		if err != nil {
			return 0, err
		}
		_, err = vm.await(ctx, func(context.Context) bool {
			out, _ := vm.output()
			return strings.Contains(out, "asleep")
		})
		if err == nil {
			ms, err = ws.timed(ctx, classfs.with("dump", strconv.Itoa(vm.pid())))
		}
		return ms, errors.Join(err, vm.kill())
	}}
}
