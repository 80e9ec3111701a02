package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"classfs/cache"
	"classfs/vmshim/archive"
	"classfs/vmshim/jdk"
)

// Decide returns the plan for a launch.
func Decide(f *Facts) Plan {
	s := search{facts: f, baseErr: f.BaseErr}
	p, err := s.decide()
	if err != nil {
		p = Untouched(f, err)
	}
	p.baseErr = s.baseErr
	return p
}

// decide returns an error if the command should run untouched.
func (s *search) decide() (Plan, error) {
	f := s.facts
	if err := f.checkCommand(); err != nil {
		return Plan{}, err
	}
	// Most hits are found here, without a look into any jar.
	spec := f.spec()
	if p, found, err := s.find(spec); found || err != nil {
		return p, err
	}
	refined, unsupported, err := f.refine(spec)
	if err != nil {
		return Plan{}, err
	}
	p, found := Plan{}, false
	if refined.Key() != spec.Key() {
		p, found, err = s.find(refined)
	}
	if !found && err == nil {
		p, err = s.miss(refined)
	}
	p.unsupported = unsupported
	return p, err
}

// A search looks for an archive, and remembers why it has passed one over.
type search struct {
	facts   *Facts
	changed string // It is a file that differs from an archive's input.
	baseErr error
	crashed time.Time // It is when a JVM crashed on the archive that would fit.
}

// find looks in the user's cache and then in the base.
func (s *search) find(spec archive.Spec) (Plan, bool, error) {
	f := s.facts
	for _, c := range []*Cache{f.Own, f.Base} {
		if c == nil || f.NoArchive != nil {
			continue
		}
		for _, form := range f.forms(spec) {
			p, found, err := s.findIn(c, f.forCache(spec.WithForm(form), c))
			if err != nil && c != f.Own { // A base that fails costs only its own archives.
				s.baseErr = err
			} else if found || err != nil {
				return p, found, err
			}
		}
	}
	return Plan{}, false, nil
}

func (s *search) findIn(c *Cache, spec archive.Spec) (p Plan, found bool, err error) {
	f := s.facts
	a, err := c.Contents.ArchiveForSpec(spec.Key())
	switch {
	case errors.Is(err, cache.ErrNotFound):
		return Plan{}, false, nil
	case err != nil:
		return Plan{}, false, err
	}
	if changed := c.Contents.Changed(a); changed != "" {
		s.changed = changed
		return Plan{}, false, nil
	}
	if when := f.crashTime(a); !when.IsZero() {
		s.crashed = when
		return Plan{}, false, nil
	}
	p = Plan{Outcome: Hit, Spec: spec, From: c, Archive: a, ArgsHash: f.argsHash()}
	if err := f.findFiles(&p); err != nil {
		return Plan{}, false, err
	}
	// A full disk is no reason to give up an archive.
	if c.Writable && f.shouldRecordHit(p) && (f.Goal >= Record || f.checkRoom(p) == nil) {
		f.record(&p, false)
	}
	return p, true, f.addOptions(&p)
}

func (f *Facts) crashTime(a *cache.Archive) time.Time {
	if f.Own == nil {
		return time.Time{}
	}
	return f.Own.Contents.CrashTime(a)
}

func (s *search) miss(spec archive.Spec) (Plan, error) {
	f, own := s.facts, s.facts.Own
	refusal := cmp.Or(f.NoArchive, f.checkAgents())
	switch {
	case own == nil:
		return Plan{}, f.OwnErr
	case refusal != nil && (!spec.IsFat() || !own.Writable || f.Goal >= Train):
		return Plan{}, refusal
	case !own.Writable:
		return Plan{}, ReadOnly.Because("No archive fits this command, and the cache is read-only.")
	}
	p := Plan{Outcome: Miss, Spec: f.forCache(spec, own), From: own, ArgsHash: f.argsHash()}
	if refusal != nil { // A fat jar still gets its index.
		p.Reason = ReasonFor(refusal)
	} else if p.Reason = s.whyMiss(p.Spec); p.Spec.Form == archive.Indexed && p.Reason.Code != Crashed {
		p.Archive = f.earlierRelease(p.Spec)
	}
	if err := f.findFiles(&p); err != nil {
		return Plan{}, err
	}
	if reasons[p.Reason.Code].records || f.Goal >= Record && refusal == nil {
		if p.Archive != nil {
			p.Reason = Redeployed.Because("The jar has changed, so it takes the classes that are still the same from the archive of its last release.")
		}
		if err := f.checkRoom(p); err != nil {
			return Plan{}, err
		}
		f.record(&p, !s.crashed.IsZero())
	}
	return p, f.addOptions(&p)
}

// crashPause is how long an application goes without an archive after a crash on one.
const crashPause = 24 * time.Hour

func (s *search) whyMiss(spec archive.Spec) Reason {
	f, own := s.facts, s.facts.Own.Contents
	backlog := own.Backlog(spec)
	switch {
	case f.Now.Sub(s.crashed) < crashPause:
		return Crashed.Because("A JVM crashed while it used this command's archive, at %s.", s.crashed.Format(time.DateTime))
	case f.Now.Before(backlog.Retry):
		return Failed.Because("Building the archive failed for %s.", backlog.Failure).
			WithFix("It is tried again after " + backlog.Retry.Format(time.DateTime) + "; classfs train tries at once.")
	case s.changed != "":
		return Changed.Because("%s has changed since the archive was built.", s.changed)
	case backlog.Queued:
		return Pending.Because("The archive for this command is not built yet.")
	case !backlog.MayBuildOnFirstSight && own.Usage(spec.Key()).Count == 0:
		return Throttled.Because("Several archives were built lately for class paths that never came again, so this one gets an archive when it is seen a second time.")
	}
	last, err := own.ArchiveOfApp(spec.App())
	if err != nil || !last.HasImage() {
		return New.Because("This application has no archive yet.")
	}
	difference := spec.Difference(last.Recipe)
	if changed := own.Changed(last); changed != "" && !strings.Contains(difference, changed) {
		difference = changed + " has changed"
	}
	return Changed.Because("Since this application's last archive was built, %s.",
		cmp.Or(difference, "a jar, an agent, the module path, the size of the heap or the version of classfs has changed"))
}

// earlierRelease returns the latest archive that was built for another release
// of a fat jar, or nil. HotSpot takes from it the classes that are still the same.
func (f *Facts) earlierRelease(spec archive.Spec) *cache.Archive {
	all, _ := f.Own.Contents.ArchivesByAge() // A damaged cache has none to offer.
	prefix := spec.KeyPrefix()
	for _, a := range slices.Backward(all) {
		if strings.HasPrefix(a.SpecKey, prefix) && a.Flag == jdk.ArchiveFlag && f.Own.Contents.Changed(a) == "" && f.crashTime(a).IsZero() {
			return a
		}
	}
	return nil
}
