package vmshim

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"classfs/cache/recovered"
	"classfs/cache/report"
	"classfs/vmshim/jdkhome"
	"classfs/vmshim/plan"
	"classfs/vmshim/process"
)

// Launch becomes the JVM. It returns only if not even plain java can be run.
func Launch(req Request) error {
	process.ReadSignalsAhead()
	if req.Env.Get(jdkhome.TrainVariable) != "" {
		req.Goal = plan.Record
	}
	var in *Inspection
	var p plan.Plan
	var err error
	// Not even a bug of ours may keep an application from starting.
	if bug := recovered.Call(func() error {
		if in, err = Open(req); err == nil {
			p = in.Prepare(plan.Decide(in.Facts))
		}
		return nil
	}); bug != nil {
		java, err := FindJava(req)
		if err != nil {
			return err
		}
		return process.Exec(programOf(req, java), req.Args)
	}
	if err != nil {
		return err
	}
	if req.Strict && p.Reason.IsCacheFault() {
		return p.Reason
	}
	_ = recovered.Call(func() error { // None of this is needed for the start.
		in.recordLaunch(p)
		in.announce(p)
		if p.ScheduleCompilers {
			return process.ScheduleCompilers()
		}
		return nil
	})
	_ = process.Exec(p.Program, privateArgs(p)) // Our arguments may have been too long.
	return process.Exec(p.Program, req.Args)
}

// announce says on standard error what the launch gets, if the user has asked for that.
func (in *Inspection) announce(p plan.Plan) {
	line := string(p.Outcome) + ": " + p.Why()
	switch {
	case in.Facts.Env.Get(jdkhome.ExplainVariable) != "":
		line = strings.TrimSpace(cmp.Or(in.appName(p), "java") + ": " + line + " " + p.Reason.Fix)
	case !in.request.Verbose:
		return
	}
	fmt.Fprintln(os.Stderr, "classfs:", report.Printable(line))
}

// privateArgs returns a plan's arguments with the archive under a name that is of no use to
// a child JVM which copies them. Its jars may have changed in ways that HotSpot misses.
func privateArgs(p plan.Plan) []string {
	args, path := p.Args(), p.ArchivePath()
	for i, arg := range p.Added {
		if flag, isArchive := strings.CutSuffix(arg, path); isArchive && path != "" {
			args[i] = flag + process.PrivatePath(path)
		}
	}
	return args
}
