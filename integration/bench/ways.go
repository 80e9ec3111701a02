package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// A way is one means of starting an application.
type way struct {
	name, title string
	baseline    bool
	// cold marks a way that is about one start, not about a running JVM.
	cold bool
	// prepare does the work that is done once, such as training.
	prepare func(context.Context, *lab, jdk, app) (starter, error)
}

var ways = []way{
	{name: "java", title: "plain java", baseline: true, prepare: plainJava},
	{name: "hand", title: "best by hand", baseline: true, prepare: byHand},
	{name: "mount", title: "classfs, mounted", prepare: onMount},
	{name: "copies", title: "classfs, plain copies", prepare: onCopies},
	{name: "first", title: "classfs, first start ever", cold: true, prepare: firstStart},
}

func (w way) key() string { return w.name }

// A starter is a way that was prepared for one app and JDK.
type starter struct {
	// next returns the launch for the next run.
	next func() launch
	// settle, after a run, finishes whatever would otherwise run beside the next.
	settle func(context.Context) error
	// server is the mount's, if there is one.
	server *process
}

// always is the starter of a launch that leaves no work behind.
func always(ln launch) starter {
	return starter{
		next:   func() launch { return ln },
		settle: func(context.Context) error { return nil },
	}
}

func plainJava(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	ln := launch{program(j.tool("java")), a}
	_, err := l.workload(ctx, ln) // fills the page cache, as training does for the others
	return always(ln), err
}

// byHand follows the JDK's and Spring's own advice: extract a fat jar, run the
// workload once to make an archive, and start with that archive from then on.
func byHand(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	java := program(j.tool("java"))
	if a.boot {
		dir := l.newPath("extracted")
		if err := l.run(ctx, java.with("-Djarmode=tools", "-jar", l.jar(a), "extract", "--destination", dir)); err != nil {
			return starter{}, err
		}
		a.jar = filepath.Join(dir, filepath.Base(a.jar))
	}

	dump, use, insist := "-XX:ArchiveClassesAtExit=", "-XX:SharedArchiveFile=", "-Xshare:on"
	if j.feature >= 25 {
		dump, use, insist = "-XX:AOTCacheOutput=", "-XX:AOTCache=", "-XX:AOTMode=on"
	}
	archive := l.newPath("archive")
	if _, err := l.workload(ctx, launch{java.with(dump + archive), a}); err != nil {
		return starter{}, fmt.Errorf("training: %w", err)
	}
	java = java.with(use + archive)
	return always(launch{java, a}), l.proveMapped(ctx, launch{java.with(insist), a}, archive)
}

func onMount(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	c := l.newCache()
	dir, server, err := c.mount(ctx)
	if err != nil {
		return starter{}, err
	}
	s, err := c.warm(ctx, j, a, dir+"/aot/")
	s.server = server
	return s, err
}

func onCopies(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	c := l.newCache()
	return c.warm(ctx, j, a, c.path+".d/")
}

// firstStart has a new cache for every run, and no builder to run beside the next.
func firstStart(_ context.Context, l *lab, j jdk, a app) (starter, error) {
	var c cache
	return starter{
		next: func() launch {
			c = l.newCache()
			return launch{c.classfs(j).withEnv("CLASSFS_BUILD=off").with("java"), a}
		},
		settle: func(context.Context) error { return c.remove() },
	}, nil
}
