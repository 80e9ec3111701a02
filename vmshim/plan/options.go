package plan

import (
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// addOptions fills in a plan's command.
func (f *Facts) addOptions(p *Plan) error {
	run := jdk.Run{
		User: f.Command.UserOptions(), Fit: f.Fit, CPUs: f.Limits.CPUs, IsTool: f.IsTool, Seed: f.Seed,
		Archive: p.ArchivePath(), ClassList: p.Recording,
	}
	if p.Archive != nil {
		run.AOTCache = p.Archive.Flag == jdk.AOTCacheFlag
		if f.Own != nil && f.Own.Writable {
			run.CrashMarker = f.Own.Sidecar.CrashPath(p.Archive)
		}
	}
	if p.Job != nil {
		run.Profile = p.Job.Profile
		// The log names the classes of all loaders, and shows which came from the archive.
		// A fat jar's loader lists its classes itself, so its first start is spared the log.
		if !f.JDK.NoisyClassList && (p.Job.Hit || !p.Spec.IsFat()) && f.CanLog() {
			run.LoadLog = queue.LogPath(p.Recording)
		}
	}
	options, err := f.JDK.RunOptions(run)
	p.Program, p.Added, p.UserArgs = f.Program, f.arguments(append(options, f.loaderOptions(*p)...)), f.Args
	p.ScheduleCompilers = p.isLarge() && run.MayRescheduleCompilers() && f.CanDetach()
	return err
}

// loaderOptions returns the options that give a fat jar's loader its index.
func (f *Facts) loaderOptions(p Plan) []string {
	if !p.Spec.IsFat() {
		return nil
	}
	fat, _ := f.FatJar() // The spec was made from it.
	dir, rom := p.From.Sidecar, ""
	if p.ROM.Path != "" {
		rom = dir.Path(p.ROM.Path)
	}
	options := append([]string{p.Spec.BootOption}, fatjar.Options(dir.Path(p.Index.Path), rom, fat.Stamp)...)
	if p.Job != nil {
		options = append(options, fatjar.RecordOption+queue.LoaderListPath(p.Recording))
	}
	return options
}

// isLarge reports whether the start is long enough for a helper process to save more than it costs.
func (p Plan) isLarge() bool {
	const manyClasses, manyBytes = 2000, 16 << 20
	if p.Archive != nil {
		return p.Archive.Classes >= manyClasses
	}
	var size int64
	for _, j := range p.Spec.Jars {
		size += j.Stamp.Size
	}
	return size >= manyBytes
}

// WithoutAdded returns a running JVM's arguments without those that a plan may have added.
func WithoutAdded(args []string) []string {
	prefixes := append(append(jdk.AddedPrefixes(), jdk.HomeFlag), fatjar.OptionPrefixes...)
	for len(args) > 0 && jdk.HasAnyPrefix(args[0], prefixes...) {
		args = args[1:]
	}
	return args
}
