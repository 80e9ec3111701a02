package vmshim

import (
	"cmp"
	"fmt"
	"time"
)

func (p *planner) miss(sub *subject) (*Plan, error) {
	s := p.own
	refusal := cmp.Or(sub.noArchive, sub.checkAgents())
	switch {
	case refusal != nil && (sub.fat == nil || !s.writable || p.training):
		return nil, refusal
	case !s.writable:
		return nil, Reason{Code: "read-only", Why: "No archive fits this command, and the cache is read-only.", Fix: readOnlyFix}
	}
	plan := &Plan{Outcome: Miss, planner: p, subject: sub, from: s}
	if refusal != nil {
		plan.Reason = reasonFor(refusal)
		return plan, plan.complete()
	}
	plan.job = sub.job(s)
	plan.Reason = p.whyMiss(plan)
	if code := plan.Reason.Code; (code == failed || code == unproven || code == crashed) && !p.training {
		plan.job = nil
	}
	records := plan.job != nil
	plan.dropNeedlessJob()
	if sub.fat != nil && plan.Reason.Code != crashed {
		plan.archive = sub.earlierArchive(s)
	}
	err := plan.complete()
	if plan.archive != nil && records {
		plan.Reason = Reason{Code: "redeployed", Fix: buildFix,
			Why: "The jar has changed, so it takes the classes that are still the same from the archive of its last release."}
	}
	return plan, err
}

// dropNeedlessJob keeps recordings from piling up where no builder may start.
func (plan *Plan) dropNeedlessJob() {
	const enough = 4
	if plan.job != nil && !plan.training && plan.own.queue().Unread(plan.job.SpecKey) >= enough {
		plan.job = nil
	}
}

func (plan *Plan) complete() error {
	if err := plan.findFiles(); err != nil {
		return err
	}
	return plan.compose()
}

// The misses that record nothing.
const (
	failed   = "failed"
	unproven = "unproven"
	crashed  = "crashed"
)

// crashPause is how long an application goes without an archive after a crash on one.
const crashPause = 24 * time.Hour

const buildFix = "This run records its classes, and the archive is built in the background; classfs wait waits for it."

func (p *planner) whyMiss(plan *Plan) Reason {
	s, job := p.own, plan.job
	uses, _ := s.sidecar.Uses(job.SpecKey)
	last, lastErr := s.snapshot.ArchiveOfApp(job.App)
	_, jobErr := s.queue().Job(job.SpecKey)
	switch cause, retry := s.queue().Failure(job.SpecKey); {
	case time.Since(p.crashed) < crashPause:
		return Reason{Code: crashed, Why: fmt.Sprintf("A JVM crashed while it used this command's archive, at %s.", p.crashed.Format(time.DateTime)),
			Fix: "A new one is built after a day; classfs train builds it at once."}
	case time.Now().Before(retry):
		return Reason{Code: failed, Why: fmt.Sprintf("Building the archive failed for %s.", cause),
			Fix: fmt.Sprintf("It is tried again after %s; classfs train tries at once.", retry.Format(time.DateTime))}
	case p.changed != "":
		return Reason{Code: "changed", Why: fmt.Sprintf("%s has changed since the archive was built.", p.changed), Fix: buildFix}
	case jobErr == nil:
		return Reason{Code: "pending", Why: "The archive for this command is not built yet.", Fix: "classfs wait builds it."}
	case uses == 0 && !s.queue().Admits(job.App):
		return Reason{Code: unproven, Why: "Several archives were built lately for class paths that never came again, so this one must come twice.",
			Fix: "Run it again, or use classfs train."}
	case lastErr == nil && last.HasImage():
		return Reason{Code: "changed", Fix: buildFix,
			Why: "This application has an archive, but for other jars, file times, JVM options or another JDK."}
	}
	return Reason{Code: "new", Why: "This application has no archive yet.", Fix: buildFix}
}
