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

// A variant is one way to start an application.
type variant struct {
	name, title string
	baseline    bool
	// first marks a variant that measures a start without a full archive.
	first bool
	// fatOnly and minJDK limit where it applies.
	fatOnly bool
	minJDK  int
	// prepare does the work that is done once, such as training.
	prepare preparer
}

type preparer func(context.Context, *workspace, jdk, app) (starter, error)

// A cacheAccess is how a JVM reads a cache.
type cacheAccess bool

const mounted, copies cacheAccess = true, false

var (
	plainVariant = variant{name: "java", title: results.Java, baseline: true, prepare: plainJava}
	mountVariant = variant{name: "mount", title: results.Mounted, prepare: mounted.warm}
	firstVariant = variant{name: "first", title: "first start ever, plain copies", first: true, prepare: copies.firstStart}

	variants = []variant{
		plainVariant,
		{name: "hand", title: results.ByHand, baseline: true, prepare: byHand},
		mountVariant,
		{name: "copies", title: "classfs, plain copies", prepare: copies.warm},
		{name: "trained", title: results.Trained, fatOnly: true, minJDK: 25, prepare: trained},
		{name: "extracted", title: "classfs, mounted, extracted by hand", fatOnly: true, prepare: extracted},
		firstVariant,
		{name: "first-mount", title: "first start ever, mounted", first: true, prepare: mounted.firstStart},
		{name: "redeploy", title: "first start after a redeploy, plain copies", first: true, fatOnly: true, prepare: copies.redeploy},
		{name: "redeploy-mount", title: "first start after a redeploy, mounted", first: true, fatOnly: true, prepare: mounted.redeploy},
	}

	compactHeaders = withOptions(25, "-XX:+UseCompactObjectHeaders")
)

func (v variant) key() string { return v.name }

func (v variant) appliesTo(j jdk, a app) bool { return j.feature >= v.minJDK && (a.boot || !v.fatOnly) }

func (v variant) isWarm() bool { return !v.first }

// A starter is a variant that was prepared for one app and JDK.
type starter struct {
	// next prepares one run, and cleanUp reverses that. Neither is timed.
	next func(context.Context) (ln launch, cleanUp func() error, err error)
	// files are what it reads besides the JDK and a mount.
	files []string
	// cache is the warm cache that it reads, if any, and access says how.
	cache  *cache
	access cacheAccess
}

func noCleanup() error { return nil }

// fixedStarter returns the starter of a launch that needs no preparation for each run.
func fixedStarter(ln launch, files ...string) starter {
	return starter{files: files, next: func(context.Context) (launch, func() error, error) { return ln, noCleanup, nil }}
}

// files returns where an app's code lies.
func (ws *workspace) files(a app) string {
	if a.libraries != "" {
		a.jar = a.libraries
	}
	return ws.jar(a)
}

func plainJava(_ context.Context, ws *workspace, j jdk, a app) (starter, error) {
	return fixedStarter(launch{java: program(j.java()), app: a}, ws.files(a)), nil
}

// byHand follows the JDK's and Spring's own advice: extract a fat jar, run the
// workload once to make an archive, and start with that archive from then on.
func byHand(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
	folder, err := ws.preparedFolder("hand", j, a)
	if err != nil {
		return starter{}, err
	}
	java := program(j.java())
	archive := filepath.Join(folder, "archive")
	if a.boot {
		if a, err = ws.extract(ctx, j, a, folder); err != nil {
			return starter{}, err
		}
	}
	options := fullArchive(j, archive)
	s := fixedStarter(launch{java: java.with(options.use...), app: a, maps: archive}, folder, ws.files(a))
	return s, unlessDone(folder, func() error { return ws.train(ctx, launch{java: java.with(options.record...), app: a}) })
}

// extract has Spring Boot take a fat jar apart in folder, and returns the app as it runs from there.
func (ws *workspace) extract(ctx context.Context, j jdk, a app, folder string) (app, error) {
	from, packed, into := ws.jar(a), filepath.Join(folder, filepath.Base(a.jar)), filepath.Join(folder, "extracted")
	a.jar = filepath.Join(into, filepath.Base(a.jar))
	if _, err := os.Stat(a.jar); err == nil {
		return a, nil
	}
	if err := copyJar(from, packed, false); err != nil { // Spring refuses a jar with a launch script.
		return a, err
	}
	return a, errors.Join(ws.run(ctx, program(j.java(), "-Djarmode=tools", "-jar", packed, "extract", "--force", "--destination", into)), os.Remove(packed))
}

// extracted is the mounted variant for a fat jar that was taken apart by hand.
func extracted(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
	folder, err := ws.preparedFolder("extracted", j, a)
	if err != nil {
		return starter{}, err
	}
	if a, err = ws.extract(ctx, j, a, folder); err != nil {
		return starter{}, err
	}
	a.name += "-extracted"
	return mounted.warm(ctx, ws, j, a)
}

// classfsAndRoot returns classfs set to read the cache in this way, and the folder that its JVMs read.
func (access cacheAccess) classfsAndRoot(c *cache, j jdk) (classfs command, root string) {
	if access == mounted {
		return c.classfs(j), c.dir
	}
	return c.classfs(j).withEnv("CLASSFS_MOUNT=off"), c.sidecar()
}

func (access cacheAccess) warm(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
	c, err := ws.cacheFor(j, a)
	if err != nil {
		return starter{}, err
	}
	classfs, root := access.classfsAndRoot(c, j)
	ln := launch{java: classfs.with("java"), app: a, logs: "outcome=hit", maps: root + "/aot/"}
	s := fixedStarter(ln, ws.files(a), c.path, c.sidecar())
	s.cache, s.access = c, access
	if access == mounted {
		s.next = func(context.Context) (launch, func() error, error) { return ln, noCleanup, c.limitServerCPUs() }
		if err := c.mount(); err != nil {
			return s, err
		}
	}
	return s, c.warm(ctx, classfs, a)
}

// trained is the mounted variant after classfs train, in a cache of its own.
func trained(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
	a.name += "-trained"
	c, err := ws.cacheFor(j, a)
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
	if err := ws.run(ctx, c.classfs(j).with("train", "--ready", a.url(port), "--").with(ws.expand(a, port)...)); err != nil {
		return starter{}, err
	}
	return mounted.warm(ctx, ws, j, a)
}

// withOptions is the mounted variant with more options for the JVM.
func withOptions(minJDK int, options ...string) variant {
	prepare := func(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
		a.args = slices.Concat(options, a.args)
		return mounted.warm(ctx, ws, j, a)
	}
	return variant{title: results.Mounted + ", " + strings.Join(options, " "), minJDK: minJDK, prepare: prepare}
}

// firstStart has a new, empty cache for every run.
func (access cacheAccess) firstStart(_ context.Context, ws *workspace, j jdk, a app) (starter, error) {
	next := func(context.Context) (launch, func() error, error) {
		c, err := ws.newCache()
		if err == nil && access == mounted {
			err = c.mount()
		}
		classfs, _ := access.classfsAndRoot(c, j)
		cleanUp := func() error { return errors.Join(c.remove(), ws.syncDisk()) }
		return launch{java: classfs.with("java"), app: a, logs: "outcome=miss"}, cleanUp, err
	}
	return starter{next: next, files: []string{ws.files(a)}}, nil
}
