package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
	"classfs/vmshim/archive"
	"classfs/vmshim/jdk"
	"classfs/vmshim/ready"
	"classfs/vmshim/snapshot/agent"
	"classfs/vmshim/snapshot/sandbox"
)

// A Request says what to take a snapshot of, and when.
type Request struct {
	Launch
	// Ready is the zero value to leave it to the application's call of checkpointRestore.
	Ready   ready.Condition
	WarmUp  string        // It is a shell command.
	Timeout time.Duration // It counts until the snapshot, and zero means none.
	// Progress is told of each step that takes time.
	Progress func(step string)
}

// An Application is the JVM of which a snapshot is taken.
type Application struct {
	// Requested reports whether the application has asked for the snapshot itself.
	Requested bool

	request  Request
	criu     sandbox.CRIU
	jdk      *jdk.JDK
	cache    *cache.Cache
	store    snapstore.Store
	draft    *snapstore.Draft
	sandbox  *sandbox.Sandbox
	isReady  <-chan struct{}
	unwatch  context.CancelFunc
	messages chan sandbox.Message // It is closed when the JVM has ended.
	paused   bool                 // It is set until the JVM reports that it has resumed.
}

// Start starts the application. The caller must end it with [Application.Stop] or [Application.Replace].
func Start(ctx context.Context, request Request) (*Application, error) {
	a := &Application{request: request, messages: make(chan sandbox.Message, 2)}
	found, err := request.lookUp()
	if err != nil {
		return nil, err
	}
	found.in.Unlock()
	if a.criu, err = sandbox.CheckedCRIU(request.User); err != nil {
		return nil, err
	}
	if warning := a.criu.Warning(); warning != "" {
		request.Progress(warning)
	}
	command, err := a.begin(ctx, found)
	if err != nil {
		return nil, err
	}
	request.Progress("starting the application, and waiting for " + a.awaited())
	a.sandbox = sandbox.Dump{CRIU: a.criu, Draft: a.draft, Command: command, User: request.User}.Sandbox()
	ctx, a.unwatch = context.WithCancel(ctx)
	if a.isReady, err = request.Ready.Watch(ctx, a.sandbox.Cmd); err == nil {
		err = a.sandbox.Start()
	}
	if err != nil {
		a.unwatch()
		return nil, errors.Join(err, a.draft.Close())
	}
	go a.listen()
	return a, nil
}

// begin makes the draft, and returns the command that starts the JVM.
func (a *Application) begin(ctx context.Context, found *lookup) (command []string, err error) {
	a.cache, a.store, a.jdk = found.in.Cache(), found.store, found.in.Facts.JDK
	jar, err := found.provideAgent()
	if err != nil {
		return nil, err
	}
	withAgent := a.request.Request
	withAgent.Args = slices.Concat(agent.Options(jar), withAgent.Args)
	p, err := planLaunch(ctx, withAgent)
	if err != nil {
		return nil, err
	}
	if a.request.User != nil { // Another user cannot read root's archives, and restores share the classes anyway.
		p.Added, p.UserArgs = nil, withAgent.Args
	}
	if a.draft, err = found.store.Draft(ctx); err != nil {
		return nil, err
	}
	command = append([]string{p.Program}, p.Args()...)
	a.describe(found, slices.Concat(found.in.Facts.Modules, found.in.Facts.Jars), command)
	return command, nil
}

// describe enters in the draft what is known of the launch.
func (a *Application) describe(found *lookup, sources []archive.File, command []string) {
	d := a.draft
	d.Name, d.Main = nameOf(found.properties), found.in.Facts.Command.Main
	d.Properties, d.Volatile, d.ForOtherUser = found.properties, found.env.volatile, found.User != nil
	for _, source := range sources {
		d.Inputs = append(d.Inputs, snapstore.Input{Path: source.Path, Aspect: snapstore.Content, Stamp: source.Stamp})
	}
	// The JVM opens a jar of its class path only when it needs it, which may be after a restore.
	copies := sidecar.Of(a.cache.Path())
	for _, path := range (procs.Process{Args: command}).Named(copies.Path()) {
		d.Inputs = append(d.Inputs, snapstore.Observe(copies.Path(path), snapstore.Content))
		d.Copies = append(d.Copies, path)
	}
}

func (a *Application) listen() {
	defer close(a.messages)
	for {
		m, err := a.sandbox.Receive()
		if err != nil {
			_ = a.sandbox.Cmd.Wait() // The state says how it ended.
			return
		}
		a.messages <- m
	}
}

// Take waits for the moment, and takes the snapshot. If it succeeds, the JVM stands
// still until [Application.Resume]. If not, it runs on and nothing is left of the image.
func (a *Application) Take(ctx context.Context) (s *snapstore.Snapshot, err error) {
	defer func() { err = errors.Join(err, a.draft.Close()) }()
	defer a.unwatch()
	m, err := a.awaitDump(ctx)
	if err != nil {
		return nil, err
	}
	if a.paused = true; m.Kind != sandbox.Dumped {
		return nil, errors.New(m.Text)
	}
	a.draft.ReadVariables, a.draft.Process = m.ReadVariables, m.Process
	for _, in := range m.Inputs {
		in.TrustStamp = a.jdk.Covers(in.Path) // Reading them would double the time of a restore.
		if !slices.Contains(a.draft.Inputs, in) {
			a.draft.Inputs = append(a.draft.Inputs, in)
		}
	}
	if s, err = a.publish(ctx); err != nil {
		a.sandbox.Refuse(err)
	}
	return s, err
}

// An EndedError reports an application that has ended before its snapshot.
type EndedError struct {
	*os.ProcessState
	awaited string
}

func (e *EndedError) Error() string {
	return fmt.Sprintf("the application ended with %v while classfs was waiting for %s", e.ProcessState, e.awaited)
}

func (a *Application) awaitDump(ctx context.Context) (sandbox.Message, error) {
	if timeout := a.request.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v waiting for %s", timeout, a.awaited()))
		defer cancel()
	}
	for isReady := a.isReady; ; isReady = nil {
		select {
		case <-isReady:
			if err := a.warmUp(ctx); err != nil {
				return sandbox.Message{}, cmp.Or(context.Cause(ctx), err)
			}
			a.request.Progress("taking the snapshot")
			a.sandbox.Checkpoint()
		case m, running := <-a.messages:
			if !running {
				return m, &EndedError{a.sandbox.Cmd.ProcessState, a.awaited()}
			}
			a.Requested = isReady != nil
			return m, nil
		case <-ctx.Done():
			return sandbox.Message{}, context.Cause(ctx)
		}
	}
}

func (a *Application) awaited() string {
	if a.request.Ready == (ready.Condition{}) {
		return "its call of Core.checkpointRestore, as there is no --ready"
	}
	return fmt.Sprintf("%q", a.request.Ready)
}

func (a *Application) warmUp(ctx context.Context) error {
	if a.request.WarmUp == "" {
		return nil
	}
	a.request.Progress("running the warm-up")
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", a.request.WarmUp)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the warm-up failed: %w", err)
	}
	return nil
}

// publish makes room for the draft, which already counts towards the limits, and publishes it.
func (a *Application) publish(ctx context.Context) (*snapstore.Snapshot, error) {
	err := maintenance.RetryAfterGC(ctx, a.cache, cache.FolderSize(a.draft.Dir), func() error { return a.cache.CheckRoom(0) })
	if err != nil {
		return nil, err
	}
	s, err := a.draft.Publish()
	if err == nil {
		_ = maintenance.CollectIfOverLimit(ctx, a.cache) // If it fails, the next build does it.
	}
	return s, err
}
