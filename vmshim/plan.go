// Package vmshim is the launcher: it turns java's command line into one that
// starts faster and does the same.
//
// [Make] decides, from the arguments, the environment, the JDK and the cache,
// and changes nothing. [Launch] carries a plan out; [Plan.Explain] prints it.
package vmshim

import (
	"errors"
	"fmt"
	"slices"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// Outcome is what a launch gets from the cache.
type Outcome string

// The outcomes, by the names that count them.
const (
	Hit      Outcome = "hit"      // an archive built for this command
	Miss     Outcome = "miss"     // none yet; the JVM's classes are recorded for one
	Fallback Outcome = "fallback" // the command runs as it was given
)

// A Reason says why a launch is not a hit. It holds no argument of the
// application and no value of an option, which may be secret.
type Reason struct { //nolint:errname // it is mostly a value to print
	Code     string // one word, for counting
	Why, Fix string // sentences; Fix may be empty
	cause    error
}

func (r Reason) Error() string { return r.Why }
func (r Reason) Unwrap() error { return r.cause }

// cacheFault reports whether the cache is to blame, rather than the command.
func (r Reason) cacheFault() bool {
	return r.cause != nil && slices.Contains([]string{"cache", "untrusted", "read-only", "damaged", "busy"}, r.Code)
}

// reasonFor puts any error into words.
func reasonFor(err error) Reason {
	var reason Reason
	var refusal jdk.Reason
	sentence := func(format string) string { return fmt.Sprintf(format, err) }
	switch {
	case errors.As(err, &reason):
		return reason
	case errors.As(err, &refusal):
		return Reason{"options", refusal.Why, refusal.Fix, err}
	case errors.Is(err, cache.ErrFull):
		return Reason{"full", sentence("There is no room: %v."), "Raise its limits with classfs limit, or free space on its disk.", err}
	case errors.Is(err, cache.ErrDamaged):
		return Reason{"damaged", sentence("The cache cannot be read: %v."), "It mends itself; classfs verify --repair does so at once.", err}
	case errors.Is(err, cache.ErrForeign), errors.Is(err, cache.ErrNewer):
		return Reason{"cache", sentence("The cache cannot be used: %v."), "Point CLASSFS_CACHE at another file.", err}
	case errors.Is(err, cache.ErrBusy):
		return Reason{"busy", sentence("The cache is busy: %v."), "The next launch tries again.", err}
	}
	return Reason{"error", sentence("Something failed: %v."), "", err}
}

// A Plan is the command that a launch runs, and what must be done first.
type Plan struct {
	Java    string
	Args    []string
	Outcome Outcome
	Reason  Reason // zero for a hit

	*planner
	subject *subject
	from    *site          // whose files the JVM reads
	archive *cache.Archive // that it is given, if any
	copies  []sidecar.Copy // that the sidecar of from lacks
	job     *queue.Job     // set if the JVM records its classes

	index, rom sidecar.Copy // of a fat jar; it may lack the ROM
	recording  string
	filesReady bool
}

// Archive returns the archive that the JVM is given, or nil.
func (plan *Plan) Archive() *cache.Archive { return plan.archive }

// CachePath returns the cache that the JVM reads, unless the plan is a fallback.
func (plan *Plan) CachePath() string { return plan.from.path }

// Options adjust a launch.
type Options struct {
	// Cache names the cache, as cache.Locate takes it.
	Cache string
	// ReadOnly uses the cache's archives and writes nothing.
	ReadOnly bool
	// Off runs plain java.
	Off bool
	// Strict fails a launch whose cache cannot be used, where it would fall back.
	Strict bool
	// Verbose says on standard error what the launch gets from the cache.
	Verbose bool
	// Machine is the one to plan for, if not this one.
	Machine host.Machine

	launching bool // the cache may be made, and is entered
	training  bool // record, whatever it costs
	profiling bool // and for an AOT cache, where that pays
	portable  bool // pass over an AOT cache, which fits only one jar at one path
	noMount   bool
}

// Make returns the plan for java's arguments. It fails only if there is no java.
func Make(args []string, options Options) (*Plan, error) {
	p := &planner{Options: options, args: args}
	sitesErr := p.openSites()
	if err := p.findJava(); err != nil {
		return nil, err
	}
	plan, err := p.plan(sitesErr)
	if err == nil && plan.Outcome == Miss && plan.job != nil && !p.launching { // a launch finds out as it goes
		err = p.own.checkRoom(recordingSize + sidecar.SizeOf(plan.copies))
	}
	if err != nil {
		return p.fallback(err), nil
	}
	return plan, nil
}

func (p *planner) fallback(err error) *Plan {
	return &Plan{Java: p.java, Args: p.args, Outcome: Fallback, Reason: reasonFor(err), planner: p}
}
