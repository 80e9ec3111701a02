package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/integration/bench/results"
)

// A way is one means of starting an application.
type way struct {
	name, title string
	baseline    bool
	// first marks a way that is about a start without a full archive.
	first bool
	// fatOnly and minJDK limit where it applies.
	fatOnly bool
	minJDK  int
	// prepare does the work that is done once, such as training.
	prepare preparer
}

type preparer func(context.Context, *lab, jdk, app) (starter, error)

// A route is how a JVM reads a cache.
type route bool

const mounted, copies route = true, false

var (
	plainWay = way{name: "java", title: results.Java, baseline: true, prepare: plainJava}
	mountWay = way{name: "mount", title: results.Mounted, prepare: mounted.warm}
	firstWay = way{name: "first", title: "first start ever, plain copies", first: true, prepare: copies.firstStart}

	ways = []way{
		plainWay,
		{name: "hand", title: results.ByHand, baseline: true, prepare: byHand},
		mountWay,
		{name: "copies", title: "classfs, plain copies", prepare: copies.warm},
		{name: "trained", title: results.Trained, fatOnly: true, minJDK: 25, prepare: trained},
		{name: "extracted", title: "classfs, mounted, extracted by hand", fatOnly: true, prepare: extracted},
		firstWay,
		{name: "first-mount", title: "first start ever, mounted", first: true, prepare: mounted.firstStart},
		{name: "redeploy", title: "first start after a redeploy, plain copies", first: true, fatOnly: true, prepare: copies.redeploy},
		{name: "redeploy-mount", title: "first start after a redeploy, mounted", first: true, fatOnly: true, prepare: mounted.redeploy},
	}

	compactHeaders = tuned(25, "-XX:+UseCompactObjectHeaders")
)

func (w way) key() string { return w.name }

func (w way) suits(j jdk, a app) bool { return j.feature >= w.minJDK && (a.boot || !w.fatOnly) }

func (w way) isWarm() bool { return !w.first }

// A starter is a way that was prepared for one app and JDK.
type starter struct {
	// next sets the scene for a run, and undo clears it away. Neither is timed.
	next func(context.Context) (ln launch, undo func() error, err error)
	// files are what it reads besides the JDK and a mount.
	files []string
	// cache is the warm cache that it reads, if any, and route says how.
	cache *cache
	route route
}

func nothing() error { return nil }

// always is the starter of a launch that needs no scene.
func always(ln launch, files ...string) starter {
	return starter{files: files, next: func(context.Context) (launch, func() error, error) { return ln, nothing, nil }}
}

// files returns where an app's code lies.
func (l *lab) files(a app) string {
	if a.libraries != "" {
		a.jar = a.libraries
	}
	return l.jar(a)
}

func plainJava(_ context.Context, l *lab, j jdk, a app) (starter, error) {
	return always(launch{java: program(j.java()), app: a}, l.files(a)), nil
}

// byHand follows the JDK's and Spring's own advice: extract a fat jar, run the
// workload once to make an archive, and start with that archive from then on.
func byHand(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	folder, err := l.folderFor("hand", j, a)
	if err != nil {
		return starter{}, err
	}
	java := program(j.java())
	dump, use, insist := "-XX:ArchiveClassesAtExit=", "-XX:SharedArchiveFile=", "-Xshare:on"
	if j.feature >= 25 {
		dump, use, insist = "-XX:AOTCacheOutput=", "-XX:AOTCache=", "-XX:AOTMode=on"
	}
	archive := filepath.Join(folder, "archive")
	if a.boot {
		if a, err = l.extract(ctx, j, a, folder); err != nil {
			return starter{}, err
		}
	}
	s := always(launch{java: java.with(use+archive, insist), app: a, maps: archive}, folder, l.files(a))
	if _, err := os.Stat(archive); err == nil {
		return s, nil
	}
	if err := l.train(ctx, launch{java: java.with(dump + archive + ".new"), app: a}); err != nil {
		return s, err
	}
	return s, os.Rename(archive+".new", archive)
}

// extract has Spring Boot take a fat jar apart in folder, and returns the app as it runs from there.
func (l *lab) extract(ctx context.Context, j jdk, a app, folder string) (app, error) {
	from, packed, into := l.jar(a), filepath.Join(folder, filepath.Base(a.jar)), filepath.Join(folder, "extracted")
	a.jar = filepath.Join(into, filepath.Base(a.jar))
	if _, err := os.Stat(a.jar); err == nil {
		return a, nil
	}
	if err := rebuild(from, packed, false); err != nil { // Spring refuses a jar with a launch script
		return a, err
	}
	return a, errors.Join(l.run(ctx, program(j.java(), "-Djarmode=tools", "-jar", packed, "extract", "--force", "--destination", into)), os.Remove(packed))
}

// extracted is the mounted way for a fat jar that was taken apart by hand.
func extracted(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	folder, err := l.folderFor("extracted", j, a)
	if err != nil {
		return starter{}, err
	}
	if a, err = l.extract(ctx, j, a, folder); err != nil {
		return starter{}, err
	}
	a.name += "-extracted"
	return mounted.warm(ctx, l, j, a)
}

// through returns classfs set to take this route, and the folder that its JVMs read.
func (r route) through(c *cache, j jdk) (classfs command, root string) {
	if r == mounted {
		return c.classfs(j), c.dir
	}
	return c.classfs(j).withEnv("CLASSFS_MOUNT=off"), c.sidecar()
}

func (r route) warm(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	c, err := l.cacheFor(j, a)
	if err != nil {
		return starter{}, err
	}
	classfs, root := r.through(c, j)
	ln := launch{java: classfs.with("java"), app: a, logs: "outcome=hit", maps: root + "/aot/"}
	s := always(ln, l.files(a), c.path, c.sidecar())
	s.cache, s.route = c, r
	if r == mounted {
		s.next = func(context.Context) (launch, func() error, error) { return ln, nothing, c.confine() }
		if err := c.mount(); err != nil {
			return s, err
		}
	}
	return s, c.warm(ctx, classfs, a)
}

// trained is the mounted way after classfs train, in a cache of its own.
func trained(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
	a.name += "-trained"
	c, err := l.cacheFor(j, a)
	if err != nil {
		return starter{}, err
	}
	if err := c.mount(); err != nil {
		return starter{}, err
	}
	port, err := freePort()
	if err != nil {
		return starter{}, err
	}
	if err := l.run(ctx, c.classfs(j).with("train", "--ready", a.url(port), "--").with(l.expand(a, port)...)); err != nil {
		return starter{}, err
	}
	return mounted.warm(ctx, l, j, a)
}

// tuned is the mounted way with more options for the JVM.
func tuned(minJDK int, options ...string) way {
	prepare := func(ctx context.Context, l *lab, j jdk, a app) (starter, error) {
		a.args = slices.Concat(options, a.args)
		return mounted.warm(ctx, l, j, a)
	}
	return way{title: results.Mounted + ", " + strings.Join(options, " "), minJDK: minJDK, prepare: prepare}
}

// firstStart has a new, empty cache for every run.
func (r route) firstStart(_ context.Context, l *lab, j jdk, a app) (starter, error) {
	next := func(context.Context) (launch, func() error, error) {
		c, err := l.newCache()
		if err == nil && r == mounted {
			err = c.mount()
		}
		classfs, _ := r.through(c, j)
		undo := func() error { return errors.Join(c.remove(), l.quiesce()) }
		return launch{java: classfs.with("java"), app: a, logs: "outcome=miss"}, undo, err
	}
	return starter{next: next, files: []string{l.files(a)}}, nil
}
