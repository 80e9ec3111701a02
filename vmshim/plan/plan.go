// Package plan decides what a launch does. [Decide] is a function from [Facts] to a
// [Plan]: it writes nothing, and reads nothing that it is not given. Package vmshim
// gathers the facts and carries the plan out.
package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/archive"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// Outcome is what a launch gets from the cache.
type Outcome string

// The outcomes, by the names that count them.
const (
	Hit      Outcome = "hit"      // An archive was built for this command.
	Miss     Outcome = "miss"     // There is none yet.
	Fallback Outcome = "fallback" // The command runs as it was given.
)

// A Plan is the command that a launch runs, and what must be done first.
type Plan struct {
	Outcome Outcome
	Reason  Reason // It is zero for a hit.

	Program string
	// Added holds the arguments that go in front of UserArgs.
	Added, UserArgs []string

	// Spec describes the archive that fits the command. A fallback has only enough of it to name the application.
	Spec archive.Spec
	// From is the cache whose files the JVM reads. It is nil for a fallback.
	From *Cache
	// Archive is what the JVM is given, if anything. On a miss it is that of a fat jar's last release.
	Archive *cache.Archive
	// Index and ROM are the files for a fat jar's loader. It may lack the ROM.
	Index, ROM sidecar.Copy
	// Copies are the files to make in the sidecar of From before the JVM starts.
	Copies []sidecar.Copy

	// Job is left for the builder if the JVM records its classes in the file Recording.
	Job       *queue.Job
	Recording string
	// ArgsHash stands for the kind of the application's arguments.
	ArgsHash byte
	// ScheduleCompilers has a helper keep the JVM's compiler threads out of the application's way.
	ScheduleCompilers bool

	// unsupported is why a fat jar is left wholly to its own launcher, or "".
	unsupported string
	// baseErr is why the base cache was passed over, or nil.
	baseErr error
}

// Args returns all arguments of the program.
func (p Plan) Args() []string { return slices.Concat(p.Added, p.UserArgs) }

// ArchivePath returns the file that the JVM maps, or "".
func (p Plan) ArchivePath() string {
	if p.Archive == nil {
		return ""
	}
	return filepath.Join(p.From.Root(), p.Archive.Path())
}

// App returns the key of the application, or "" if the command starts none that is known.
func (p Plan) App() string {
	switch {
	case p.Outcome == Hit:
		return p.Archive.App
	case p.Spec.Feature == 0:
		return ""
	}
	return p.Spec.App()
}

// Untouched returns the plan that runs the command as it was given, because of err.
func Untouched(f *Facts, err error) Plan {
	p := Plan{Outcome: Fallback, Reason: ReasonFor(err), Program: f.Program, UserArgs: f.Args, Added: f.arguments(nil)}
	if f.Command != nil {
		p.Spec = f.withMainClass(f.spec())
	}
	return p
}

// arguments returns JVM options in the form that the program takes, after the one
// that has the JVM report our home. Build tools start their own JVMs from that home.
func (f *Facts) arguments(options []string) []string {
	setsHome := func(variable string) bool { return strings.Contains(f.Env.Get(variable), jdk.HomeFlag) }
	if f.Home != "" && f.JDK != nil && !setsHome("JAVA_TOOL_OPTIONS") && !setsHome("JDK_JAVA_OPTIONS") {
		options = slices.Insert(options, 0, jdk.HomeFlag+f.Home)
	}
	if f.IsTool {
		for i := range options {
			options[i] = jdk.ToolPrefix + options[i]
		}
	}
	return options
}
