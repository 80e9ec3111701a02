package jdk

import (
	"slices"
	"strconv"
)

const tierPrefix = "-XX:Tier"

func (u UserOptions) tunesCompilers() bool {
	return u.sets("Tier", "CompileThreshold", "CompilationMode", "CICompiler", "NeverActAsServer", "UseJVMCI", "EnableJVMCI", "UseGraal") ||
		slices.Contains(u.All, "-Xint") || slices.Contains(u.All, "-Xcomp")
}

// compilersCompete reports whether the compilers will take CPU time from the
// start, and the user leaves that to us.
func (r Run) compilersCompete() bool {
	const fewCPUs = 4
	return r.CPUs <= fewCPUs && !r.User.tunesCompilers()
}

// MayRescheduleCompilers reports whether the run would gain from a lower scheduling policy
// for its compiler threads, and the user has not chosen one.
func (r Run) MayRescheduleCompilers() bool {
	return r.compilersCompete() && !r.User.sets("CompilerThreadPriority", "ThreadPriorityPolicy")
}

// compilerOptions keeps the optimising compiler off code that is hot only while
// the application starts, where it would compete with it for a few CPUs. Code
// that stays hot passes the higher thresholds within seconds and is compiled as
// ever, so nothing has to be undone later.
//
// The second tier gathers no statistics, and so is faster than the third. A
// method goes there whenever the optimising compiler has a backlog, or if the JVM
// replays a profile, and stays there for its first 16,000 calls.
func (j *JDK) compilerOptions(r Run, replays bool) []string {
	if !r.compilersCompete() || !j.TierThresholds {
		return nil
	}
	var options []string
	set := func(name string, value int) { options = append(options, tierPrefix+name+"="+strconv.Itoa(value)) }
	set("2InvokeNotifyFreqLog", 14)
	set("2BackedgeNotifyFreqLog", 17)
	// With more calls, the compiler runs out of work under load, and the peak comes later.
	calls := 20_000
	if replays { // The methods of the start are compiled already, and others can wait.
		calls = 17_000
		set("3InvocationThreshold", 200*4)
		set("3MinInvocationThreshold", 100*4)
		set("3CompileThreshold", 2000*4)
	} else {
		set("3DelayOn", 0) // Any backlog counts.
		if r.CPUs == 1 {   // There the compiler has work enough.
			calls = 50_000
		}
	}
	set("4InvocationThreshold", calls)
	set("4MinInvocationThreshold", 600*10)
	set("4CompileThreshold", 15000*10)
	set("4BackEdgeThreshold", 40000*10)
	return options
}

var profileDelays = []string{"Tier0ProfileDelayFactor", "Tier2ProfileDelayFactor"}

// replayOptions returns the diagnostic options of a JVM that replays a profile. With the delays, hot callers
// reach the optimising compiler before their callees have statistics, which costs a tenth of the peak for good.
func (t Traits) replayOptions(user UserOptions) (options []string) {
	for _, delay := range profileDelays {
		if t.DelaysProfiling && !user.sets(delay) {
			options = append(options, "-XX:"+delay+"=1")
		}
	}
	return options
}

// ReplayTestOptions returns the options that make a JVM fail if it would not accept those of a launch with an AOT cache.
func (t Traits) ReplayTestOptions() []string {
	return append([]string{unlockDiagnostic}, t.replayOptions(UserOptions{})...)
}
