package plan

import (
	"fmt"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/queue"
)

// shouldRecordHit picks the hits that may show an archive to be too small, as after a
// first run with --help or one that was interrupted. Recording slows a start by a few
// percent, so these are only the first hit, the first with each kind of arguments,
// and ever rarer samples.
func (f *Facts) shouldRecordHit(p Plan) bool {
	lacksROM := p.Spec.IsFat() && p.ROM.Path == ""
	if f.Goal >= Record || lacksROM || p.From.Contents.IsUnchecked(p.Archive) {
		return true
	}
	usage := p.From.Contents.Usage(p.Archive.SpecKey)
	switch n := usage.Count; {
	case n == 0: // The archive was pulled, and is taken to be for the first arguments that it meets.
		return false
	case n == 16, n == 128, n == 1024, n%8192 == 0:
		return true
	}
	const maxKinds = 32
	kinds := slices.Compact(slices.Sorted(slices.Values(usage.Kinds)))
	return !slices.Contains(kinds, p.ArgsHash) && len(kinds) < maxKinds
}

// argsHash sorts command lines into kinds by their words, leaving out what varies
// between like runs: numbers, paths and the values of options. One byte of a
// hash gives no secret away.
func (f *Facts) argsHash() byte {
	var words []string
	for _, arg := range f.Command.AppArgs {
		if word, _, _ := strings.Cut(arg, "="); !strings.ContainsAny(word, "/0123456789") {
			words = append(words, word)
		}
	}
	return cache.DigestOfStrings(words...)[0]
}

// checkRoom reports a cache that has no room for a plan's files and a recording.
func (f *Facts) checkRoom(p Plan) error {
	const recordingSize = 4 << 20 // A list of some 25,000 classes takes that much.
	if f.JDK.NoisyClassList && !f.CanLog() {
		return fmt.Errorf("%w: its disk is nearly so, or ulimit -f is low", cache.ErrFull)
	}
	return f.Own.Contents.CheckRoom(recordingSize + sidecar.SizeOf(p.Copies))
}

// record gives a plan its job, unless recordings are piling up where no builder may start.
func (f *Facts) record(p *Plan, replace bool) {
	const enough = 4
	spec := f.withMainClass(p.Spec)
	if f.Goal == NoRecording || f.Goal == Start && f.Own.Contents.Backlog(spec).Unread >= enough {
		return
	}
	p.Recording = queue.Queue{Sidecar: f.Own.Sidecar}.RecordingPath(spec.Key(), f.ProcessName(), f.Goal >= Train)
	p.Job = &queue.Job{
		Spec: spec, Time: f.Now.UnixNano(), DigestsKey: f.DigestsKey, Java: f.JDK.Java, Dir: f.Env.Dir, Mount: p.From.Mount,
		Start: f.start(spec), Hit: p.Outcome == Hit && f.Goal < Train, Trained: f.Goal >= Record, Replace: replace,
	}
	for _, name := range []string{"LANG", "LC_ALL", "LC_CTYPE", "LOCPATH"} {
		if value, ok := f.Env.Lookup(name); ok {
			p.Job.Locale = append(p.Job.Locale, name+"="+value)
		}
	}
	if spec.Form == archive.Profiled && f.trainsProfile() {
		p.Job.Profile = queue.ProfilePath(p.Recording)
	}
}

// start returns the end of a command that runs the application from any folder.
// For a fat jar the builder makes it, as it names the index.
func (f *Facts) start(spec archive.Spec) []string {
	c := f.Command
	switch {
	case spec.IsFat():
		return nil
	case c.Mode == cmdline.Jar:
		return []string{"-jar", f.Jars[0].Path}
	}
	var args []string
	if len(c.ClassPath) > 0 {
		paths := make([]string, len(c.ClassPath))
		for i, entry := range c.ClassPath {
			paths[i] = f.Env.Path(entry)
		}
		args = []string{"-cp", strings.Join(paths, ":")}
	}
	if c.Mode == cmdline.Module {
		args = append(args, "-m")
	}
	return append(args, c.Main)
}
