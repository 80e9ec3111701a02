package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"classfs/cache/snapstore"
	"classfs/integration/bench/results"
)

const (
	warmUpRequests = 2000 // A service answers these before its snapshot.
	laterRequests  = 500
)

// snapshotServices returns those of the chosen programs that the snapshot sections measure.
func (b *bench) snapshotServices() []app {
	services := filter(b.apps, func(a app) bool { return slices.Contains([]string{sample.name, "zipkin", "wiremock"}, a.name) })
	for _, t := range filter(b.tools, tool.isService) {
		services = append(services, t.app)
	}
	return services
}

var (
	handOrScript   = variant{title: results.ByHand, baseline: true, prepare: serviceByHand}
	restoreVariant = variant{title: "classfs restore", prepare: restoring(func(ctx context.Context, vm jvm) error { return vm.repeat(ctx, warmUpRequests) })}
	// Requests can fill a pool of threads, each of which costs a restore time.
	whenReadyVariant = variant{title: "classfs restore, with no warm-up", prepare: restoring(func(context.Context, jvm) error { return nil })}
)

// A restoreSample holds the figures of one start of a service.
type restoreSample struct{ ms, imageMiB float64 }

// snapshots compares `classfs restore` with the best by hand, in the time to the first good response.
func snapshots(ctx context.Context, b *bench) error {
	measure := func(ctx context.Context, s starter) (r restoreSample, err error) {
		if r.ms, err = b.startTime(1)(ctx, s); err == nil && s.cache != nil {
			r.imageMiB = float64(slices.MaxFunc(snapstore.Of(s.cache.path).All(), byUse).Size()) / (1 << 20)
		}
		return r, err
	}
	t := results.Table{Section: "snapshot"}
	return eachAppAndJDK(ctx, b, t, b.snapshotServices(), []variant{handOrScript, restoreVariant, whenReadyVariant}, measure, func(t results.Table, all []contender[restoreSample]) error {
		return compare(ctx, b, t, b.runs, all, func(t results.Table, measured []contender[restoreSample]) error {
			restores := filter(measured, func(c contender[restoreSample]) bool { return !c.baseline })
			return b.publish(
				tabulate(withDetail(t, "first response"), "ms", measured, func(r restoreSample) float64 { return r.ms }),
				tabulate(withDetail(t, "image"), "MiB", restores, func(r restoreSample) float64 { return r.imageMiB }))
		})
	})
}

func byUse(a, b *snapstore.Snapshot) int { return a.LastUse().Compare(b.LastUse()) }

// A memorySample holds the total PSS of several JVMs, with all processes of classfs.
type memorySample struct{ first, later float64 }

// snapshotMemory compares the memory of several restores with the best by hand.
func snapshotMemory(ctx context.Context, b *bench) error {
	t := results.Table{Section: fmt.Sprintf("memory of %d restores", memoryJVMs)}
	return eachAppAndJDK(ctx, b, t, b.snapshotServices(), []variant{handOrScript, restoreVariant}, b.memoryUnderUse, func(t results.Table, all []contender[memorySample]) error {
		return compare(ctx, b, t, min(b.runs, maxLongRuns), all, func(t results.Table, measured []contender[memorySample]) error {
			return b.publish(
				tabulate(withDetail(t, "after one request each"), "MiB", measured, func(r memorySample) float64 { return r.first }),
				tabulate(withDetail(t, fmt.Sprintf("after %d requests each", laterRequests)), "MiB", measured, func(r memorySample) float64 { return r.later }))
		})
	})
}

func (ws *workspace) memoryUnderUse(ctx context.Context, s starter) (r memorySample, err error) {
	err = ws.withJVMs(ctx, s, memoryJVMs, func(f jvmGroup) (err error) {
		if r.first, err = f.restingPSS(ctx); err != nil {
			return err
		}
		for _, vm := range f.jvms {
			if err := vm.repeat(ctx, laterRequests); err != nil {
				return err
			}
		}
		r.later, err = f.restingPSS(ctx)
		return err
	})
	return r, err
}

// snapshotThroughput compares the sample under load with plain java. One snapshot is taken after as long a load.
func snapshotThroughput(ctx context.Context, b *bench) error {
	warmed := variant{title: "classfs restore, warmed up under load", prepare: restoring(func(ctx context.Context, vm jvm) error {
		_, err := vm.underLoad(ctx, int(b.load.Seconds()))
		return err
	})}
	return b.compareLoadTests(ctx, results.Table{Section: "throughput of a restore"}, []variant{plainVariant, restoreVariant, warmed})
}

// repeat makes requests one after another.
func (vm jvm) repeat(ctx context.Context, requests int) error {
	client := &http.Client{Transport: new(http.Transport)}
	defer client.CloseIdleConnections()
	for range requests {
		if err := vm.get(ctx, client); err != nil {
			return err
		}
	}
	return nil
}

// scriptOf returns the tool whose start script an app is, if it is one.
func scriptOf(a app) (tool, bool) {
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == a.name })
	if i < 0 {
		return tool{}, false
	}
	return tools[i], true
}

func serviceByHand(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
	t, isScript := scriptOf(a)
	if !isScript {
		return byHand(ctx, ws, j, a)
	}
	in, err := ws.newToolInstance(ctx, t, j)
	if err != nil {
		return starter{}, err
	}
	hand, err := toolByHand(ctx, in)
	return fixedStarter(launch{app: a, at: func(port int) command { return in.command(program(), port, hand.options) }}, hand.folder), err
}

// restoring takes a snapshot after a warm-up, one for each number of CPUs. Its restores publish
// their ports, and so fail where they would start afresh.
func restoring(warmUp func(context.Context, jvm) error) preparer {
	return func(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
		c, cacheErr := ws.newCache()
		port, portErr := freePort()
		if err := errors.Join(cacheErr, portErr); err != nil {
			return starter{}, err
		}
		classfs := c.classfs(j).withEnv("PATH=" + filepath.Join(ws.root, "build", "criu") + ":" + os.Getenv("PATH"))
		service := func(classfs command) command { return classfs.with("--").with(ws.expand(a, port)...) }
		if t, isScript := scriptOf(a); isScript {
			t.name += "-restored" // It gets a working folder of its own.
			in, err := ws.newToolInstance(ctx, t, j)
			if err != nil {
				return starter{}, err
			}
			service = func(classfs command) command { return in.command(classfs.with("--command", "--"), port, nil) }
		}
		ln := launch{app: a, at: func(own int) command {
			return service(classfs.with("restore", "--publish", fmt.Sprint(own, ":", port)))
		}}
		var taken onceMap[struct{}]
		next := func(ctx context.Context) (launch, func() error, error) {
			_, err := taken.get(strconv.Itoa(ws.cpus.count()), func() (struct{}, error) {
				take := func(flags ...string) command { return service(classfs.with("snapshot", "--timeout=0").with(flags...)) }
				return struct{}{}, errors.Join(ws.takeSnapshot(ctx, take, a.url(port), warmUp), ws.syncDisk())
			})
			// The JVM of a classfs that was killed needs a moment to follow it.
			return ln, func() error { time.Sleep(100 * time.Millisecond); return nil }, err
		}
		return starter{next: next, cache: c}, nil
	}
}

// takeSnapshot runs the warm-up itself, while the command of --warm-up waits for a file.
func (ws *workspace) takeSnapshot(ctx context.Context, take func(flags ...string) command, url string, warmUp func(context.Context, jvm) error) error {
	warm := ws.newPath("warm")
	p, err := ws.start(take("--ready", url, "--warm-up", "until test -e '"+warm+"'; do sleep 0.1; done"))
	if err != nil {
		return err
	}
	vm := jvm{process: p, url: url}
	if _, err := p.await(ctx, func(ctx context.Context) bool { return vm.get(ctx, &poller) == nil }); err != nil {
		return err
	}
	if err := errors.Join(warmUp(ctx, vm), os.WriteFile(warm, nil, 0o600)); err != nil {
		return err
	}
	_, err = p.awaitExit(ctx)
	return err
}
