package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"classfs/cache/procs"
	"classfs/cache/snapstore"
	"classfs/integration/bench/results"
)

// A revival is what one start of a service costs.
type revival struct{ ms, pssMiB, archiveMiB, imageMiB float64 }

// snapshots sets `classfs restore` against the best by hand: the time to the first
// good response, the memory then, and the size of what each starts from.
func snapshots(ctx context.Context, b *bench) error {
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "bench: no snapshots: CRIU needs root")
		return nil
	}
	services := filter(b.apps, func(a app) bool { return a.name == sample.name || a.name == "wiremock" })
	field := append(filter(variants, func(w variant) bool { return w.title == results.ByHand }), variant{title: "classfs restore", prepare: restoring})
	t := results.Table{Section: "snapshot"}
	return eachAppAndJDK(ctx, b, t, services, field, b.revive, func(t results.Table, field []contender[revival]) error {
		return compare(ctx, b, t, b.runs, field, func(t results.Table, measured []contender[revival]) error {
			imaged := filter(measured, func(c contender[revival]) bool { return !c.baseline })
			return b.publish(
				tabulate(withDetail(t, "first response"), "ms", measured, func(r revival) float64 { return r.ms }),
				tabulate(withDetail(t, "PSS after it"), "MiB", measured, func(r revival) float64 { return r.pssMiB }),
				tabulate(withDetail(t, "archive"), "MiB", measured, func(r revival) float64 { return r.archiveMiB }),
				tabulate(withDetail(t, "image"), "MiB", imaged, func(r revival) float64 { return r.imageMiB }))
		})
	})
}

// restoring trains the app, and takes a snapshot after its first response. The
// port is in the image, and so is the number of CPUs: there is one for each.
func restoring(ctx context.Context, l *workspace, j jdk, a app) (starter, error) {
	c, err := l.newCache()
	if err != nil {
		return starter{}, err
	}
	port, err := freePort()
	if err != nil {
		return starter{}, err
	}
	classfs := c.classfs(j).withEnv("PATH=" + filepath.Join(l.root, "build", "criu") + ":" + os.Getenv("PATH"))
	run := func(ctx context.Context, command string) error {
		return l.run(ctx, classfs.with(command, "--ready", a.url(port), "--").with(l.expand(a, port)...))
	}
	var taken onceMap[struct{}]
	next := func(ctx context.Context) (launch, func() error, error) {
		_, err := taken.get(strconv.Itoa(l.cpus.count()), func() (struct{}, error) {
			return struct{}{}, errors.Join(run(ctx, "snapshot"), l.syncDisk())
		})
		return launch{java: classfs.with("restore", "--"), app: a, port: port}, func() error { return awaitClosed(ctx, port) }, err
	}
	return starter{next: next, cache: c, files: []string{l.files(a)}}, run(ctx, "train")
}

// awaitClosed waits for a JVM whose classfs was killed to follow it.
func awaitClosed(ctx context.Context, port int) error {
	for ctx.Err() == nil {
		if free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			return free.Close()
		}
		time.Sleep(time.Millisecond)
	}
	return ctx.Err()
}

func (l *workspace) revive(ctx context.Context, s starter) (r revival, err error) {
	err = l.withJVMs(ctx, s, 1, func(f jvmGroup) (err error) {
		vm := f.jvms[0]
		pids := family(vm.pid())
		r.ms = f.ms
		if r.pssMiB, err = pss(pids); err != nil {
			return err
		}
		// A restored JVM has classfs and an init process above it. One that was started afresh has not.
		if s.cache != nil {
			stored := snapstore.Of(s.cache.path).All()
			if len(pids) < 3 || len(stored) == 0 {
				out, _ := vm.output()
				return fmt.Errorf("it was not restored: %.500s", out)
			}
			r.imageMiB = float64(slices.MaxFunc(stored, byUse).Size()) / (1 << 20)
		}
		for _, path := range (procs.Process{PID: pids[len(pids)-1]}).Held() {
			if info, err := os.Stat(path); err == nil && (path == vm.maps || strings.Contains(path, ".d/aot/")) {
				r.archiveMiB = float64(info.Size()) / (1 << 20)
			}
		}
		return nil
	})
	return r, err
}

func byUse(a, b *snapstore.Snapshot) int { return a.LastUse().Compare(b.LastUse()) }

// family returns a process and all below it, but for those that have ended.
func family(pid int) []int {
	p := procs.Process{PID: pid}
	if len(p.Read("smaps_rollup")) == 0 {
		return nil
	}
	pids := []int{pid}
	lists, _ := filepath.Glob(p.Path("task/*/children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, family(pid)...)
		}
	}
	return pids
}
