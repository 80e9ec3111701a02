package vmshim

import (
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache/procs"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
	"classfs/vmshim/process"
	"classfs/vmshim/queue"
)

// compose fills in the command.
func (plan *Plan) compose() error {
	options, err := plan.addedOptions()
	plan.Java, plan.Args = plan.java, plan.command.With(options)
	return err
}

// addedPrefixes holds the beginning of each option that a launch may get from
// addedOptions.
var addedPrefixes = append([]string{
	jdk.RoomyStart, jdk.OnCrashFlag,
	"-Xlog:cds*=off", "-Xlog:class+load:file=", "-XX:DumpLoadedClassList=", jdk.ArchiveFlag, jdk.AOTCacheFlag,
	unlockDiagnostic, lockDiagnostic, noRelocation, trimNativeHeap, tierPrefix,
}, fatjar.OptionPrefixes...)

// addedOptions returns the options that go in front of the user's.
func (plan *Plan) addedOptions() ([]string, error) {
	loader := plan.loaderOptions()
	if plan.job == nil {
		return append(plan.runOptions(), loader...), nil
	}
	plan.recording = plan.own.queue().RecordingPath(plan.job.SpecKey, procs.Self(), plan.training)
	if plan.subject.fat != nil {
		loader = append(loader, fatjar.RecordOption+queue.OwnPath(plan.recording))
	}
	if plan.subject.profiled && plan.subject.wantsProfile() {
		plan.job.Profile = queue.ProfilePath(plan.recording)
		options, err := plan.jdk.Profile(plan.job.Profile, plan.recording)
		return slices.Concat(plan.command.Quiet(plan.jdk.LogTags...), options, loader), err
	}
	record, err := plan.jdk.Record(plan.recording)
	return slices.Concat(plan.runOptions(), []string{record}, plan.logOptions(), loader), err
}

// logOptions makes up for a recording that omits custom loaders. A fat jar's
// own loader lists its classes itself, and it seldom has others.
func (plan *Plan) logOptions() []string {
	option, err := jdk.LogLatestLoads(queue.LogPath(plan.recording))
	if err != nil || !plan.jdk.OmitsCustomClasses || plan.subject.fat != nil || !plan.own.canLog() {
		return nil
	}
	return []string{option}
}

// runOptions returns the options that make the JVM start faster and take less memory.
func (plan *Plan) runOptions() (options []string) {
	flag := jdk.ArchiveFlag
	if a := plan.archive; a != nil {
		if plan.job == nil { // a JVM cannot both replay a profile and record
			flag = a.Flag
		}
		options = append(plan.command.Quiet(plan.jdk.LogTags...), flag+plan.archivePath())
		options = append(options, plan.sharingOptions()...)
		if plan.own != nil && plan.own.writable {
			options = append(options, jdk.MarkOnCrash(plan.own.sidecar.CrashPath(a)))
		}
		if plan.subject.fit.Cramped {
			options = append(options, jdk.RoomyStart)
		}
	}
	return slices.Concat(options, plan.compilerOptions(flag == jdk.AOTCacheFlag), plan.trimOptions())
}

func (plan *Plan) archivePath() string { return filepath.Join(plan.from.root(), plan.archive.Path()) }

// ownArgs returns the arguments with the archive under a name that is of no use to
// a child JVM which copies them. Its jars may have changed in ways that HotSpot misses.
func (plan *Plan) ownArgs() []string {
	if plan.archive == nil {
		return plan.Args
	}
	args := slices.Clone(plan.Args)
	for i, arg := range args[:len(args)-len(plan.args)] {
		if flag, isArchive := strings.CutSuffix(arg, plan.archivePath()); isArchive {
			args[i] = flag + process.OwnPath(plan.archivePath())
		}
	}
	return args
}
