package vmshim

import (
	"fmt"
	"slices"
	"strings"

	"classfs/vmshim/builder"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/process"
)

const (
	unlockDiagnostic = "-XX:+UnlockDiagnosticVMOptions"
	lockDiagnostic   = "-XX:-UnlockDiagnosticVMOptions"
	noRelocation     = "-XX:ArchiveRelocationMode=0"
	trimNativeHeap   = "-XX:TrimNativeHeapInterval=5000"
	tierPrefix       = "-XX:Tier"
)

// userSets reports whether the user gives a -XX flag whose name starts with one of prefixes.
func (p *planner) userSets(prefixes ...string) bool {
	return slices.ContainsFunc(p.command.Options, func(option string) bool {
		flag, ok := strings.CutPrefix(option, "-XX:")
		return ok && cmdline.HasAnyPrefix(strings.TrimLeft(flag, "+-"), prefixes...)
	})
}

func (p *planner) userTunesCompilers() bool {
	return p.userSets("Tier", "CompileThreshold", "CompilationMode", "CICompiler", "NeverActAsServer", "UseJVMCI", "EnableJVMCI", "UseGraal") ||
		slices.Contains(p.command.Options, "-Xint") || slices.Contains(p.command.Options, "-Xcomp")
}

// sharingOptions has the archive mapped where it was dumped. By default the JVM
// moves it, and so writes to most of its pages, which are then no longer shared.
// The builder chose that address at random.
func (p *planner) sharingOptions() []string {
	if !p.jdk.RelocationMode {
		return nil
	}
	options := []string{unlockDiagnostic, noRelocation}
	if !slices.Contains(p.command.Options[:len(p.command.Options)-p.command.Late], unlockDiagnostic) {
		options = append(options, lockDiagnostic) // the user's own are judged as before
	}
	return options
}

// trimOptions returns the tens of megabytes that the compilers free after
// start-up, which malloc would keep.
func (p *planner) trimOptions() []string {
	if !p.jdk.TrimNativeHeap || p.userSets("TrimNativeHeapInterval") {
		return nil
	}
	return []string{trimNativeHeap}
}

// compilersCompete reports whether the compilers will take CPU time from the
// start, and the user leaves that to us.
func (p *planner) compilersCompete() bool {
	const fewCPUs = 4
	return p.limits.CPUs <= fewCPUs && !p.userTunesCompilers()
}

// batchesCompilers reports whether the start is long enough for
// [process.BatchCompilers] to save more than its own process costs.
func (plan *Plan) batchesCompilers() bool {
	return plan.Outcome != Fallback && plan.isLarge() && plan.compilersCompete() &&
		!plan.userSets("CompilerThreadPriority", "ThreadPriorityPolicy") && process.CanBatch() && builder.CanSpare()
}

func (plan *Plan) isLarge() bool {
	const manyClasses, manyBytes = 8000, 16 << 20
	if plan.archive != nil {
		return plan.archive.Classes >= manyClasses
	}
	var size int64
	for _, j := range plan.subject.jars {
		size += j.Stamp.Size
	}
	return size >= manyBytes
}

// compilerOptions keeps the optimising compiler off code that is hot only while
// the application starts, where it would compete with it for a few CPUs. Code
// that stays hot passes the higher thresholds within seconds and is compiled as
// ever, so there is nothing to give back.
//
// The second tier gathers no statistics, and so is faster than the third. A
// method goes there whenever the optimising compiler has a backlog, or if the JVM
// replays a profile (see [jdk.JDK.Profile]), and stays for its first 16,000 calls.
func (p *planner) compilerOptions(replays bool) []string {
	if !p.compilersCompete() || !p.jdk.TierThresholds {
		return nil
	}
	var options []string
	set := func(name string, value int) { options = append(options, fmt.Sprint(tierPrefix, name, "=", value)) }
	set("2InvokeNotifyFreqLog", 14)
	set("2BackedgeNotifyFreqLog", 17)
	// With more calls, the compiler runs out of work under load, and the peak comes later.
	calls := 20_000
	if replays { // the start's methods are compiled already, and others can wait
		calls = 17_000
		set("3InvocationThreshold", 200*4)
		set("3MinInvocationThreshold", 100*4)
		set("3CompileThreshold", 2000*4)
	} else {
		set("3DelayOn", 0)      // the backlog that counts
		if p.limits.CPUs == 1 { // where it has work enough
			calls = 50_000
		}
	}
	set("4InvocationThreshold", calls)
	set("4MinInvocationThreshold", 600*10)
	set("4CompileThreshold", 15000*10)
	set("4BackEdgeThreshold", 40000*10)
	return options
}
