package vmshim

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache/procs"
)

// compose fills in the command. A flattened fat jar has a classPath.
func (plan *Plan) compose(classPath []string) (err error) {
	plan.classPath = classPath
	var options []string
	if a := plan.archive; a != nil {
		options = append(plan.command.Quiet(plan.jdk.LogTags...), a.Flag+plan.archivePath())
		options = append(options, plan.sharingOptions()...)
	}
	options = append(options, plan.compilerOptions()...)
	if plan.jdk.TrimNativeHeap && !plan.userSets("TrimNativeHeapInterval") {
		// The compilers free tens of megabytes after start-up, which malloc keeps.
		options = append(options, "-XX:TrimNativeHeapInterval=5000")
	}
	if plan.job != nil {
		plan.recording = plan.own.spool().RecordingPath(plan.job.Slot, procs.Self(), plan.training)
		record, err := plan.jdk.Record(plan.recording)
		if err != nil {
			return err
		}
		options = append(options, record)
	}

	plan.Java = plan.java
	if fat := plan.subject.fat; fat != nil {
		plan.Args, err = plan.command.Instead(append(options, fat.options...), classPath, fat.layout.MainClass)
		return err
	}
	plan.Args = plan.command.With(options)
	return nil
}

func (plan *Plan) archivePath() string { return filepath.Join(plan.from.root(), plan.archive.Path()) }

// userSets reports whether the user gives a -XX flag whose name starts with one of prefixes.
func (p *planner) userSets(prefixes ...string) bool {
	return slices.ContainsFunc(p.command.Options, func(option string) bool {
		flag, ok := strings.CutPrefix(option, "-XX:")
		return ok && slices.ContainsFunc(prefixes, func(prefix string) bool {
			return strings.HasPrefix(strings.TrimLeft(flag, "+-"), prefix)
		})
	})
}

// sharingOptions has the archive mapped where it was dumped. By default the JVM
// moves it, and so writes to most of its pages, which are then no longer shared.
// The builder chose that address at random.
func (p *planner) sharingOptions() []string {
	if !p.jdk.RelocationMode {
		return nil
	}
	options := []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"}
	if !slices.Contains(p.command.Options[:len(p.command.Options)-p.command.Late], options[0]) {
		options = append(options, "-XX:-UnlockDiagnosticVMOptions") // the user's own are judged as before
	}
	return options
}

// compilerOptions keeps the optimising compiler off code that is hot only while
// the application starts, where it would compete with it for a few CPUs. Code
// that stays hot passes the higher thresholds within seconds and is compiled as
// ever, so there is nothing to give back.
func (p *planner) compilerOptions() []string {
	const fewCPUs, scale = 4, 10 // at 30, the peak comes later than with plain java
	tuned := p.userSets("Tier", "CompileThreshold", "CompilationMode", "CICompiler", "NeverActAsServer", "UseJVMCI", "EnableJVMCI", "UseGraal") ||
		slices.Contains(p.command.Options, "-Xint") || slices.Contains(p.command.Options, "-Xcomp")
	if tuned || p.limits.CPUs > fewCPUs || !p.jdk.Tier4Thresholds {
		return nil
	}
	return []string{
		fmt.Sprint("-XX:Tier4InvocationThreshold=", 5000*scale),
		fmt.Sprint("-XX:Tier4MinInvocationThreshold=", 600*scale),
		fmt.Sprint("-XX:Tier4CompileThreshold=", 15000*scale),
		fmt.Sprint("-XX:Tier4BackEdgeThreshold=", 40000*scale),
	}
}
