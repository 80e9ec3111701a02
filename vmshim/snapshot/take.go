package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
	"classfs/vmshim"
	"classfs/vmshim/jdk"
	"classfs/vmshim/ready"
	"classfs/vmshim/snapshot/agent"
	"classfs/vmshim/snapshot/sandbox"
)

// A Request says what to take a snapshot of, and when.
type Request struct {
	Args    []string // java's
	Options vmshim.Options
	// Ready is the zero value to leave it to the application's call of checkpointRestore.
	Ready   ready.Condition
	WarmUp  string        // a shell command
	Timeout time.Duration // until the snapshot; zero for none
}

// An Original is the JVM of which a snapshot is taken.
type Original struct {
	// Archived reports whether its classes lie in an archive, and so not in the image.
	Archived bool
	// Asked reports whether it has asked for the snapshot itself.
	Asked bool

	request Request
	criu    string
	jdk     *jdk.JDK
	cache   *cache.Cache
	draft   *snapstore.Draft
	cell    *sandbox.Cell
	isReady <-chan struct{}
	unwatch context.CancelFunc
	news    chan sandbox.Message // closed when it has ended
	resting bool                 // until the message that it is awake
}

// Start starts the application. The caller must end it with [Original.Stop] or [Original.Replace].
func Start(ctx context.Context, request Request) (*Original, error) {
	criu, err := findCRIU()
	if err != nil {
		return nil, err
	}
	setting, err := vmshim.Enter(request.Args, request.Options)
	if err != nil {
		return nil, err
	}
	setting.Leave()
	o := &Original{request: request, criu: criu, cache: setting.Cache, news: make(chan sandbox.Message, 2)}
	v := snapstore.Of(o.cache.Path())
	jar, err := v.Provide("agent-"+cache.DigestOfStrings(string(agent.Jar)).Short()+".jar", agent.Jar)
	if err != nil {
		return nil, err
	}
	if strings.Contains(jar, "=") || !utf8.ValidString(jar) {
		return nil, fmt.Errorf("%s: java cannot load an agent from a path that holds '=' or is not UTF-8", o.cache.Path())
	}
	plan, err := vmshim.ForSnapshot(ctx, slices.Concat(agent.Options(jar), request.Args), request.Options)
	if err != nil {
		return nil, err
	}
	if o.draft, err = v.Draft(ctx); err != nil {
		return nil, err
	}
	o.Archived = plan.Outcome == vmshim.Hit
	o.describe(setting, plan)
	o.cell = sandbox.ForTaking(criu, o.draft, append([]string{plan.Java}, plan.Args...))
	ctx, o.unwatch = context.WithCancel(ctx)
	if o.isReady, err = request.Ready.Watch(ctx, o.cell.Cmd); err == nil {
		err = o.cell.Start()
	}
	if err != nil {
		o.unwatch()
		return nil, errors.Join(err, o.draft.Close())
	}
	go o.listen()
	return o, nil
}

// describe enters in the draft what is known of the launch.
func (o *Original) describe(setting *vmshim.Setting, plan *vmshim.Plan) {
	d, env := o.draft, readEnvironment(os.Environ())
	d.Main, d.Facets, d.Volatile = setting.Command.Main, facetsOf(setting, env), env.volatile
	d.Name, o.jdk = nameOf(d.Facets), setting.JDK
	for _, source := range plan.Sources() {
		d.Inputs = append(d.Inputs, snapstore.Input{Path: source.Path, Aspect: snapstore.Content, Stamp: source.Stamp})
	}
	// The JVM opens a jar of its class path only when it needs it, which may be after a restore.
	copies := sidecar.Of(o.cache.Path())
	for _, path := range (procs.Process{Args: append(plan.Args, plan.Java)}).Named(copies.Path()) {
		d.Inputs = append(d.Inputs, snapstore.Observe(copies.Path(path), snapstore.Content))
		d.Copies = append(d.Copies, path)
	}
}

func (o *Original) listen() {
	defer close(o.news)
	for {
		m, err := o.cell.Receive()
		if err != nil {
			_ = o.cell.Cmd.Wait() // the state says how it ended
			return
		}
		o.news <- m
	}
}

// Take waits for the moment, and takes the snapshot. If it succeeds, the JVM stands
// still until [Original.Resume]. If not, it runs on and nothing is left of the image.
func (o *Original) Take(ctx context.Context) (s *snapstore.Snapshot, err error) {
	defer func() { err = errors.Join(err, o.draft.Close()) }()
	defer o.unwatch()
	m, err := o.awaitDump(ctx)
	if err != nil {
		return nil, err
	}
	if o.resting = true; m.Kind != sandbox.Dumped {
		return nil, errors.New(m.Text)
	}
	o.draft.Asked, o.draft.Deleted, o.draft.Listening = m.Asked, m.Deleted, m.Listening
	for _, in := range m.Inputs {
		in.Vouched = o.jdk.Covers(in.Path) // reading them would double the time of a restore
		if !slices.Contains(o.draft.Inputs, in) {
			o.draft.Inputs = append(o.draft.Inputs, in)
		}
	}
	if s, err = o.store(ctx); err != nil {
		o.cell.Refuse(err)
	}
	return s, err
}

func (o *Original) awaitDump(ctx context.Context) (sandbox.Message, error) {
	if timeout := o.request.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v waiting for %s", timeout, o.awaited()))
		defer cancel()
	}
	for isReady := o.isReady; ; isReady = nil {
		select {
		case <-isReady:
			if err := o.warmUp(ctx); err != nil {
				return sandbox.Message{}, cmp.Or(context.Cause(ctx), err)
			}
			o.cell.Rest()
		case m, running := <-o.news:
			if !running {
				return m, fmt.Errorf("the application ended with %v while classfs was waiting for %s", o.cell.Cmd.ProcessState, o.awaited())
			}
			o.Asked = isReady != nil
			return m, nil
		case <-ctx.Done():
			return sandbox.Message{}, context.Cause(ctx)
		}
	}
}

func (o *Original) awaited() string {
	if o.request.Ready == (ready.Condition{}) {
		return "its call of Core.checkpointRestore, as there is no --ready"
	}
	return fmt.Sprintf("%q", o.request.Ready)
}

func (o *Original) warmUp(ctx context.Context) error {
	if o.request.WarmUp == "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", o.request.WarmUp)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the warm-up failed: %w", err)
	}
	return nil
}

// store makes room for the draft, which already counts towards the limits, and publishes it.
func (o *Original) store(ctx context.Context) (*snapstore.Snapshot, error) {
	err := maintenance.RetryAfterGC(ctx, o.cache, cache.FolderSize(o.draft.Dir), func() error { return o.cache.CheckRoom(0) })
	if err != nil {
		return nil, err
	}
	s, err := o.draft.Publish()
	if err == nil {
		_ = maintenance.IfOver(ctx, o.cache) // else the next build does it
	}
	return s, err
}
