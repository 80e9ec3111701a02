package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A launch is an app and the command that precedes its arguments: java with its
// options, or the classfs launcher.
type launch struct {
	java command
	app  app
	port int // 0 for any free one
	// at, if it is set, returns the whole command that serves on a port.
	at func(port int) command
	// A JVM that finds no archive runs all the same, and its times would then
	// pass for those of the archive. So each run is checked against these two fields.
	logs string // what the launcher must log
	maps string // how the path of a file that a service maps must begin
}

// A jvm is a launch that was started.
type jvm struct {
	*process
	launch
	url string // empty unless the app is a service
}

// expand returns an app's arguments with the placeholders filled in.
func (ws *workspace) expand(a app, port int) []string {
	fill := strings.NewReplacer(jarPlaceholder, ws.jar(a), portPlaceholder, strconv.Itoa(port), rootPlaceholder, ws.root, workspacePlaceholder, ws.dir)
	args := make([]string, len(a.args))
	for i, arg := range a.args {
		args[i] = fill.Replace(arg)
	}
	return args
}

func freePort() (int, error) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return free.Addr().(*net.TCPAddr).Port, free.Close()
}

func (ws *workspace) startJVM(ln launch) (jvm, error) {
	port, err := freePort()
	if err != nil {
		return jvm{}, err
	}
	port = cmp.Or(ln.port, port)
	vm := jvm{launch: ln}
	if ln.app.isService() {
		vm.url = ln.app.url(port)
	}
	c := ln.java.with(ws.expand(ln.app, port)...)
	if ln.at != nil {
		c = ln.at(port)
	}
	vm.process, err = ws.start(c)
	return vm, err
}

// awaitDone returns the milliseconds from exec to the first good response or,
// if the app is no service, to its exit.
func (vm jvm) awaitDone(ctx context.Context) (ms float64, err error) {
	if vm.app.isService() {
		ms, err = vm.await(ctx, func(ctx context.Context) bool { return vm.get(ctx, &poller) == nil })
	} else {
		ms, err = vm.awaitExit(ctx)
	}
	if err != nil {
		return 0, err
	}
	return ms, vm.checkArchiveUse()
}

var poller = http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// get makes one request, which must get a good response.
func (vm jvm) get(ctx context.Context, client *http.Client) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, vm.url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", vm.url, resp.Status)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

func (vm jvm) checkArchiveUse() error {
	out, err := vm.output()
	if err != nil {
		return err
	}
	if !strings.Contains(out, vm.logs) {
		return fmt.Errorf("the launcher did not log %q:\n%.500s", vm.logs, out)
	}
	if vm.maps == "" || !vm.app.isService() {
		return nil
	}
	maps, err := os.ReadFile(procFile(vm.pid(), "maps"))
	if err == nil && !strings.Contains(string(maps), " "+vm.maps) {
		return fmt.Errorf("the JVM mapped no archive at %s", vm.maps)
	}
	return err
}

// train runs ln until it is done, and stops it with SIGTERM.
func (ws *workspace) train(ctx context.Context, ln launch) error {
	vm, err := ws.startJVM(ln)
	if err != nil {
		return err
	}
	if _, err = vm.awaitDone(ctx); err == nil {
		err = vm.stop(ctx)
	}
	return errors.Join(err, vm.kill())
}

// A jvmGroup holds JVMs that were started at once and are done.
type jvmGroup struct {
	jvms []jvm
	ms   float64 // from the first exec until the last was done
}

// withJVMs starts n JVMs at once. When all are done it calls f, and then kills them.
func (ws *workspace) withJVMs(ctx context.Context, s starter, n int, f func(jvmGroup) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	ln, cleanUp, err := s.next(ctx)
	if err != nil {
		return err
	}
	var jvms []jvm
	defer func() {
		for _, vm := range jvms {
			err = errors.Join(err, vm.kill())
		}
		err = errors.Join(err, cleanUp())
	}()
	for range n {
		vm, err := ws.startJVM(ln)
		if err != nil {
			return err
		}
		jvms = append(jvms, vm)
	}
	done := make([]float64, n)
	group, ctx := errgroup.WithContext(ctx)
	for i, vm := range jvms {
		group.Go(func() error {
			ms, err := vm.awaitDone(ctx)
			done[i] = ms + millis(vm.started.Sub(jvms[0].started))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return f(jvmGroup{jvms, slices.Max(done)})
}

// startTime returns the sampler for how long n JVMs at once take to be done.
func (ws *workspace) startTime(n int) sampler[float64] {
	return func(ctx context.Context, s starter) (ms float64, err error) {
		err = ws.withJVMs(ctx, s, n, func(f jvmGroup) error {
			ms = f.ms
			return nil
		})
		return ms, err
	}
}
