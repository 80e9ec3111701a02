package vmshim

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/jar"
	"classfs/vmshim/builder"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
)

// A planner holds what is known of one launch.
type planner struct {
	Options
	args  []string
	own   *site   // where writes go; nil if there is none
	sites []*site // where archives are looked for, in order
	// baseErr says why a base cache is not among them.
	baseErr error

	java    string
	jdk     *jdk.JDK
	command *cmdline.Command
	limits  host.Limits
	digests *sidecar.DigestCache
	memoKey string
	links   resolver
	// mainJar opens the jar of -jar, once. It stays open until exec.
	mainJar func() (*jar.DiskFile, error)
	changed string    // a file that an archive was passed over for
	crashed time.Time // when a JVM crashed on the archive that would fit
}

// plan returns an error if the command should run untouched.
func (p *planner) plan(ownErr error) (*Plan, error) {
	if p.Off {
		return nil, ownErr
	}
	if err := p.readCommand(); err != nil {
		return nil, err
	}
	inPlace, err := p.inPlace()
	if err != nil {
		return nil, err
	}
	if len(p.sites) == 0 {
		return nil, ownErr
	}
	if err := inPlace.checkFilters(); err != nil {
		return nil, err
	}
	p.memoKey = inPlace.pathsKey()
	p.digests = p.sites[0].sidecar.DigestCache(p.memoKey)
	if base := p.sites[len(p.sites)-1]; base != p.sites[0] {
		p.digests.Inherit(base.sidecar.DigestCache(p.memoKey))
	}

	// This comes first because it needs no look into any jar.
	if plan, err := p.hit(inPlace); plan != nil || err != nil {
		return plan, err
	}
	chosen, err := p.choose(inPlace)
	if err != nil {
		return nil, err
	}
	if chosen != inPlace {
		if plan, err := p.hit(chosen); plan != nil || err != nil {
			return plan, err
		}
	}
	if p.own == nil {
		return nil, ownErr
	}
	return p.miss(chosen)
}

func (p *planner) readCommand() (err error) {
	if p.jdk, err = jdk.Identify(p.java); err != nil {
		reason := reasonFor(err)
		reason.Code = "jdk"
		return reason
	}
	if p.command, err = cmdline.Parse(p.args, os.LookupEnv, p.jdk.Feature); err == nil {
		err = p.command.Prepend(p.jdk.Options)
	}
	if err != nil {
		return Reason{Code: "command", Why: err.Error(), cause: err}
	}
	if !p.jdk.Known() && (len(p.sites) == 0 || !builder.Recall(p.sites[0].sidecar, p.jdk)) {
		return Reason{Code: unprobed, Why: fmt.Sprintf("JDK %d is newer than classfs, which has yet to ask it what it can do.", p.jdk.Feature),
			Fix: "A launch has that done in the background; classfs wait waits for it."}
	}
	p.limits = p.Machine.Limits()
	p.mainJar = sync.OnceValues(func() (*jar.DiskFile, error) { return jar.OpenFile(p.command.Main) })
	return nil
}

const unprobed = "new-jdk"

// hit returns nil if no site has a fitting archive.
func (p *planner) hit(sub *subject) (*Plan, error) {
	if sub.noArchive != nil {
		return nil, nil //nolint:nilerr // The miss reports it.
	}
	for _, s := range p.sites {
		for _, alias := range sub.aliases() {
			plan, err := p.hitIn(s, alias)
			if err != nil && s != p.own {
				p.baseErr = err
			} else if plan != nil || err != nil {
				return plan, err
			}
		}
	}
	return nil, nil
}

func (p *planner) hitIn(s *site, sub *subject) (*Plan, error) {
	a, err := s.snapshot.ArchiveForSpec(sub.slot(s))
	if errors.Is(err, cache.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if changed := p.digests.Changed(a.Inputs); changed != "" {
		p.changed = changed
		return nil, nil
	}
	if when := p.crashTime(a); !when.IsZero() {
		p.crashed = when
		return nil, nil
	}
	if sub.mayHaveIndex(s, a) {
		return nil, nil
	}
	plan := &Plan{Outcome: Hit, planner: p, subject: sub, from: s, archive: a}
	if err := plan.findFiles(); err != nil {
		return nil, err
	}
	if lacksROM := sub.fat != nil && plan.rom.Path == ""; s.writable && (lacksROM || p.worthRecording(a.SpecKey)) {
		plan.job = sub.job(s)
		plan.dropNeedlessJob()
	}
	return plan, plan.compose()
}

func (p *planner) crashTime(a *cache.Archive) time.Time {
	if p.own == nil {
		return time.Time{}
	}
	return p.own.sidecar.CrashTime(a)
}

// mayHaveIndex reports whether an archive for jars in place is a fat jar's, and
// was found before anything has looked whether that can have an index.
func (sub *subject) mayHaveIndex(s *site, a *cache.Archive) bool {
	if sub.fat != nil || sub.unindexed != "" || sub.command.Mode != cmdline.Jar {
		return false
	}
	v, err := s.snapshot.Versions().ByID(a.Version)
	return err == nil && len(v.Origins) > 0 && v.Origins[0].Source == 0
}

// findFiles notes which of the files that the JVM is given have to be made.
func (plan *Plan) findFiles() (err error) {
	s := plan.from
	var copies []sidecar.Copy
	if plan.subject.fat != nil {
		if copies, err = plan.findIndex(); err != nil {
			return err
		}
	}
	if a := plan.archive; a != nil && s.mount == "" {
		copies = append(slices.Clone(copies), sidecar.CopyOf(s.snapshot, a.Path(), a.Image))
		plan.digests.Borrow(s.sidecar, a)
	}
	if a := plan.archive; a != nil && a.IgnoresMtime && !s.writable { // as in an image, whose builder rewrites them
		copies = slices.Clone(copies)
		for i := range copies {
			copies[i].Mtime = 0
		}
	}
	switch plan.copies = s.sidecar.Missing(plan.digests, copies); {
	case len(plan.copies) == 0:
		return nil
	case !s.writable:
		return Reason{Code: "read-only", Fix: readOnlyFix,
			Why: fmt.Sprintf("%s is missing or changed, and the cache is read-only.", s.sidecar.Path(plan.copies[0].Path))}
	}
	return s.checkMemory(sidecar.SizeOf(plan.copies))
}

// worthRecording picks the hits that may show an archive to be too small, as
// when --help was its first run. Recording slows a start by a few percent, so
// these are only the first with each kind of arguments, and ever rarer samples.
func (p *planner) worthRecording(slot string) bool {
	uses, traits := p.own.sidecar.Uses(slot)
	if p.training || slices.Contains([]int64{16, 128, 1024}, uses) || uses > 0 && uses%8192 == 0 {
		return true
	}
	if uses == 0 { // it was pulled, and is taken to be for the first arguments that it meets
		return false
	}
	slices.Sort(traits)
	const maxKinds = 32
	return !slices.Contains(traits, p.trait()) && len(slices.Compact(traits)) < maxKinds
}

// trait sorts command lines into kinds by their words, leaving out what varies
// between like runs: numbers, paths and the values of options. One byte of a
// hash gives no secret away.
func (p *planner) trait() byte {
	var words []string
	for _, arg := range p.command.AppArgs {
		if word, _, _ := strings.Cut(arg, "="); !strings.ContainsAny(word, "/0123456789") {
			words = append(words, word)
		}
	}
	return cache.DigestOfStrings(words...)[0]
}
