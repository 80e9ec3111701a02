package snapshot

import (
	"context"
	"errors"

	"classfs/vmshim"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/plan"
	"classfs/vmshim/train"
)

// inspect returns what is needed to choose a snapshot, and holds off collections until it is unlocked.
func inspect(req vmshim.Request) (*vmshim.Inspection, error) {
	req.NoMount = true
	in, err := vmshim.Open(req)
	if err != nil {
		return nil, err
	}
	// Options that rule an archive out do not rule a snapshot out.
	switch f := in.Facts; {
	case errors.Is(f.Err, cmdline.ErrNoApplication):
		err = ErrAuxiliary
	case f.OwnErr != nil:
		err = f.OwnErr
	case in.Cache() == nil:
		err = errors.New("there is no cache")
	case f.Err != nil && plan.ReasonFor(f.Err).Code != plan.Options:
		err = f.Err
	default:
		return in, nil
	}
	in.Unlock()
	return nil, err
}

// planLaunch returns a prepared plan for a JVM that is to be snapshotted. It
// records nothing, and reads plain copies, which outlast any mount. Its archive
// is built first if the application has a class list.
func planLaunch(ctx context.Context, req vmshim.Request) (plan.Plan, error) {
	req.NoMount, req.Goal = true, plan.NoRecording
	if in, err := vmshim.Inspect(req); err == nil && plan.Decide(in.Facts).Outcome != plan.Hit {
		_, _ = train.Prepare(ctx, req) // Without an archive the image is only larger.
	}
	in, err := vmshim.Open(req)
	if err != nil {
		return plan.Plan{}, err
	}
	defer in.Unlock()
	return in.Prepare(plan.Decide(in.Facts)), nil
}
