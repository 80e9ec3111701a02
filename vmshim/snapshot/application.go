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
func (a *Application) Resume() { a.sandbox.Resume() }

// Wait returns when the JVM or ctx has ended.
func (a *Application) Wait(ctx context.Context) { a.waitUntil(ctx, func() bool { return false }) }

func (a *Application) waitUntil(ctx context.Context, done func() bool) {
	for !done() {
		select {
		case m, running := <-a.messages:
			if !running {
				return
			}
			a.paused = a.paused && m.Kind != sandbox.Resumed
		case <-ctx.Done():
			return
		}
	}
}

// Stop ends the JVM in order, once it has reopened what it closed for the snapshot.
func (a *Application) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), ready.StopGrace)
	defer cancel()
	a.waitUntil(ctx, func() bool { return !a.paused })
	a.sandbox.Signal(syscall.SIGTERM)
	a.Wait(ctx)
	a.kill()
}

// Replace ends the JVM without its shutdown hooks, which are for its restores to
// run. With its ports free, it then tries a restore of s up to the point where
// the application would run, and removes a snapshot that fails.
func (a *Application) Replace(s *snapstore.Snapshot) error {
	a.kill()
	a.request.Progress("trying a restore")
	trial, err := sandbox.Restore{CRIU: a.criu, Store: a.store, Snapshot: s, User: a.request.User}.Start()
	if err != nil {
		return errors.Join(fmt.Errorf("it cannot be restored: %w", err), a.store.Remove(s.Name))
	}
	trial.Abandon()
	return nil
}

func (a *Application) kill() {
	a.sandbox.Signal(syscall.SIGKILL)
	a.Wait(context.Background())
}
