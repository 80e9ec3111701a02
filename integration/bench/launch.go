package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
)

// A launch is an app with what stands in front of its arguments: java and its
// options, or the classfs launcher.
type launch struct {
	java command
	app  app
}

// A jvm is a launch that was started.
type jvm struct {
	*process
	url string // empty unless the app is a service
}

// expand returns an app's arguments with the placeholders filled in.
func (l *lab) expand(a app, port int) []string {
	fill := strings.NewReplacer(theJar, l.jar(a), thePort, strconv.Itoa(port), theRoot, l.root)
	args := make([]string, len(a.args))
	for i, arg := range a.args {
		args[i] = fill.Replace(arg)
	}
	return args
}

func (l *lab) startJVM(ln launch) (jvm, error) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return jvm{}, err
	}
	addr := free.Addr().(*net.TCPAddr)
	if err := free.Close(); err != nil {
		return jvm{}, err
	}
	var vm jvm
	if ln.app.isService() {
		vm.url = "http://" + addr.String() + ln.app.ready
	}
	vm.process, err = l.start(ln.java.with(l.expand(ln.app, addr.Port)...))
	return vm, err
}

// awaitDone returns the milliseconds from exec to the first good response or,
// if the app is no service, to its exit.
func (vm jvm) awaitDone(ctx context.Context) (float64, error) {
	if vm.url == "" {
		return vm.awaitExit(ctx)
	}
	return vm.await(ctx, vm.answers)
}

var client = http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (vm jvm) answers(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, vm.url, http.NoBody)
	if err != nil {
		return false
	}
	resp, err := client.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err == nil && resp.StatusCode == http.StatusOK
}

// workload takes ln through its work once, and returns the milliseconds until it was done.
func (l *lab) workload(ctx context.Context, ln launch) (float64, error) {
	vm, err := l.startJVM(ln)
	if err != nil {
		return 0, err
	}
	ms, err := vm.awaitDone(ctx)
	return ms, errors.Join(err, vm.stop())
}

// proveMapped runs the workload, and fails unless the JVM maps a file whose
// path begins with prefix. A JVM that finds no archive runs all the same, and
// its times would then pass for those of the archive.
func (l *lab) proveMapped(ctx context.Context, ln launch, prefix string) error {
	vm, err := l.startJVM(ln)
	if err != nil {
		return err
	}
	mapped := func(context.Context) bool {
		maps, _ := vm.proc("maps") // unreadable once the JVM has ended
		return strings.Contains(maps, "libjvm.so") && strings.Contains(maps, " "+prefix)
	}
	if !ln.app.isService() {
		// Look while it runs: its end takes the maps with it.
		if _, err := vm.await(ctx, mapped); err != nil {
			return fmt.Errorf("the JVM mapped no archive at %s: %w", prefix, err)
		}
	}
	if _, err := vm.awaitDone(ctx); err != nil {
		return err
	}
	if ln.app.isService() && !mapped(ctx) {
		return fmt.Errorf("the JVM mapped no archive at %s", prefix)
	}
	return vm.stop()
}
