package snapshot

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"classfs/cache/snapstore"
	"classfs/vmshim/ready"
	"classfs/vmshim/snapshot/sandbox"
)

// Resume lets the JVM run on after its snapshot, as if it had been restored.
func (o *Original) Resume() { o.cell.Resume() }

// Wait returns when the JVM or ctx has ended.
func (o *Original) Wait(ctx context.Context) { o.waitUntil(ctx, func() bool { return false }) }

func (o *Original) waitUntil(ctx context.Context, done func() bool) {
	for !done() {
		select {
		case m, running := <-o.news:
			if !running {
				return
			}
			o.resting = o.resting && m.Kind != sandbox.Awake
		case <-ctx.Done():
			return
		}
	}
}

// Stop ends the JVM in order, once it has reopened what it closed for the snapshot.
func (o *Original) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), ready.StopGrace)
	defer cancel()
	o.waitUntil(ctx, func() bool { return !o.resting })
	o.cell.Signal(syscall.SIGTERM)
	o.Wait(ctx)
	o.kill()
}

// Replace ends the JVM without its shutdown hooks, which are for its restores to
// run. With its ports free, it then tries a restore of s up to the point where
// the application would run, and removes a snapshot that fails.
func (o *Original) Replace(s *snapstore.Snapshot) error {
	o.kill()
	trial, err := sandbox.Restore(o.criu, o.cache.Path(), s, nil)
	if err != nil {
		return errors.Join(fmt.Errorf("it cannot be restored: %w", err), snapstore.Of(o.cache.Path()).Remove(s.Name))
	}
	trial.Abandon()
	return nil
}

func (o *Original) kill() {
	o.cell.Signal(syscall.SIGKILL)
	o.Wait(context.Background())
}
