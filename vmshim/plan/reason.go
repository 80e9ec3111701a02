package plan

import (
	"errors"
	"fmt"

	"classfs/cache"
	"classfs/vmshim/jdk"
)

// A Code is one kind of reason why a launch is not a hit.
type Code int

// To add a reason, give it a code here, a row in the table below, a case in
// decide_test.go and a row in docs/troubleshooting.md.
const (
	None Code = iota
	New
	Pending
	Changed
	Redeployed
	Throttled
	Failed
	Crashed
	Command
	Options
	JDK
	NewJDK
	Filtered
	Off
	Unusable
	Untrusted
	ReadOnly
	Full
	Damaged
	Busy
	Error
)

const buildFix = "This run records its classes, and the archive is built in the background; classfs wait waits for it."

var reasons = [...]struct {
	name string // stats counts by it, so it is part of the interface.
	fix  string // It is the advice, unless a reason has its own.
	// records says that a miss for this reason records its classes.
	records bool
	// cacheFault says that the cache is to blame rather than the command.
	cacheFault bool
}{
	New:        {name: "new", records: true, fix: buildFix},
	Pending:    {name: "pending", records: true, fix: "classfs wait builds it."},
	Changed:    {name: "changed", records: true, fix: buildFix},
	Redeployed: {name: "redeployed", records: true, fix: buildFix},
	Throttled:  {name: "unproven", fix: "Run it again, or use classfs train."},
	Failed:     {name: "failed"},
	Crashed:    {name: "crashed", fix: "A new one is built after a day; classfs train builds it at once."},
	Command:    {name: "command"},
	Options:    {name: "options"},
	JDK:        {name: "jdk"},
	NewJDK:     {name: "new-jdk", fix: "A launch has that done in the background; classfs wait waits for it."},
	Filtered:   {name: "filtered"},
	Off:        {name: "off"},
	Unusable:   {name: "cache", cacheFault: true, fix: "Point CLASSFS_CACHE at another file."},
	Untrusted:  {name: "untrusted", cacheFault: true, fix: "Keep the cache where only you and root can write, or share it on purpose with classfs share."},
	ReadOnly:   {name: "read-only", cacheFault: true, fix: "Point CLASSFS_CACHE at a place that you can write, or fill this cache beforehand with classfs train."},
	Full:       {name: "full", fix: "Raise its limits with classfs limit, or free space on its disk."},
	Damaged:    {name: "damaged", cacheFault: true, fix: "It mends itself; classfs verify --repair does so at once."},
	Busy:       {name: "busy", cacheFault: true, fix: "The next launch tries again."},
	Error:      {name: "error"},
}

func (c Code) String() string { return reasons[c].name }

// Because returns a reason with this code. The format makes a sentence, and may wrap an error.
func (c Code) Because(format string, args ...any) Reason {
	err := fmt.Errorf(format, args...)
	return Reason{Code: c, Why: err.Error(), Fix: reasons[c].fix, cause: errors.Unwrap(err)}
}

// A Reason says why a launch is not a hit. It holds no argument of the
// application and no value of an option that could be secret.
type Reason struct { //nolint:errname // It is mostly a value to print.
	Code     Code
	Why, Fix string // They are sentences, and Fix may be empty.
	cause    error
}

func (r Reason) Error() string { return r.Why }
func (r Reason) Unwrap() error { return r.cause }

// WithFix returns the reason with other advice.
func (r Reason) WithFix(fix string) Reason {
	r.Fix = fix
	return r
}

// IsCacheFault reports whether the cache has failed, rather than the command or a mere miss.
func (r Reason) IsCacheFault() bool { return reasons[r.Code].cacheFault && r.cause != nil }

// ReasonFor puts any error into words.
func ReasonFor(err error) Reason {
	var reason Reason
	var refusal jdk.Refusal
	switch {
	case errors.As(err, &reason):
		return reason
	case errors.As(err, &refusal):
		return Options.Because("%w", refusal).WithFix(refusal.Fix)
	case errors.Is(err, cache.ErrFull):
		return Full.Because("There is no room: %w.", err)
	case errors.Is(err, cache.ErrDamaged):
		return Damaged.Because("The cache cannot be read: %w.", err)
	case errors.Is(err, cache.ErrForeign), errors.Is(err, cache.ErrNewer):
		return Unusable.Because("The cache cannot be used: %w.", err)
	case errors.Is(err, cache.ErrBusy):
		return Busy.Because("The cache is busy: %w.", err)
	}
	return Error.Because("Something failed: %w.", err)
}
