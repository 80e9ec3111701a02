package vmshim

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"classfs/cache"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
	"classfs/vmshim/builder"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/jdk"
	"classfs/vmshim/jdkhome"
	"classfs/vmshim/plan"
	"classfs/vmshim/process"
)

// An Inspection holds the facts of a request, and the files that they were read from.
type Inspection struct {
	Facts *plan.Facts

	request   Request
	own, base *openCache // Each may be nil.
	files     *jarFiles
	digests   *sidecar.DigestCache
}

// Inspect gathers the facts of a request. It fails only if there is no java. It changes
// nothing, except that [FindJava] must unpack a bundled VM before that can be identified.
func Inspect(req Request) (*Inspection, error) { return inspect(req, false) }

// Open is [Inspect] for a caller that goes on to start the JVM. It makes the cache if that is
// missing, and holds off collections until exec or [Inspection.Unlock].
func Open(req Request) (*Inspection, error) { return inspect(req, true) }

func inspect(req Request, launching bool) (*Inspection, error) {
	in := &Inspection{request: req, files: newJarFiles(req.Env)}
	in.Facts = &plan.Facts{
		Goal: req.Goal, IsTool: req.Tool != "", Args: req.Args, Env: req.Env, Now: time.Now(), Seed: rand.Uint64(), ProcessName: procs.Self,
		FirstJar: sync.OnceValues(in.readFirstJar), FatJar: sync.OnceValues(in.readFatJar), BootAgent: in.findBootAgent,
		OnOtherVolume: func() bool { return in.own != nil && in.own.facts.Sidecar.IsOnOtherVolume(req.Env.Dir) },
		CanLog:        sync.OnceValue(func() bool { return in.own.canLog() }),
		CanDetach:     func() bool { return process.CanSchedule() && builder.CanSpare() },
	}
	in.openCaches(launching)
	java, err := FindJava(req)
	if err != nil {
		in.Unlock()
		return nil, err
	}
	if in.Facts.Program = programOf(req, java); req.Invoked != "" {
		in.Facts.Home = jdkhome.Of(req.Invoked, java)
	}
	if in.Facts.Err = in.readCommand(java); req.Off {
		in.Facts.Err = in.Facts.OwnErr
	}
	return in, nil
}

// programOf returns what a request runs, given its java.
func programOf(req Request, java string) string {
	if req.Tool == "" {
		return java
	}
	return filepath.Join(filepath.Dir(cache.Resolve(java)), req.Tool)
}

// readCommand fills in the JDK, the command and its files.
func (in *Inspection) readCommand(java string) (err error) {
	f := in.Facts
	if f.JDK, err = jdk.Identify(java); err != nil {
		reason := plan.ReasonFor(err)
		reason.Code = plan.JDK
		return reason
	}
	if f.Command, err = in.parse(); err != nil {
		return plan.Command.Because("%w", err)
	}
	in.listClassPath()
	caches := in.caches()
	if !f.JDK.Known() && (len(caches) == 0 || !builder.ReadProbe(caches[0].facts.Sidecar, f.JDK)) {
		return plan.NewJDK.Because("JDK %d is newer than classfs, which has yet to ask it what it can do.", f.JDK.Feature)
	}
	options := f.Command.Options
	if f.Command.Mode == cmdline.Module {
		options = append(slices.Clone(options), "--module="+f.Command.Main)
	}
	f.Limits = in.request.Machine.Limits()
	if f.Fit, err = f.JDK.Fit(options, f.Limits, f.Env.Path); errors.As(err, new(jdk.NoArchive)) {
		f.NoArchive = err
	} else if err != nil {
		return err
	}
	if err := in.listModulesAndAgents(); err != nil {
		return err
	}
	for _, c := range caches {
		if digests := c.facts.Sidecar.DigestCache(f.DigestsKey); in.digests == nil {
			in.digests = digests
		} else {
			in.digests.Inherit(digests)
		}
	}
	return nil
}

func (in *Inspection) parse() (c *cmdline.Command, err error) {
	f := in.Facts
	if tool, ok := jdk.FindTool(in.request.Tool); ok {
		c, err = cmdline.ParseTool(tool, f.Args, f.Env, f.JDK.Syntax)
	} else {
		c, err = cmdline.Parse(f.Args, f.Env, f.JDK.Syntax)
	}
	if err != nil {
		return nil, err
	}
	return c, c.Prepend(f.JDK.Options)
}

// Cache returns the user's cache, or nil if it cannot be used or has yet to be made.
func (in *Inspection) Cache() *cache.Cache {
	if in.own == nil {
		return nil
	}
	return in.own.cache
}

// Unlock lets collections run again, if no exec has done so.
func (in *Inspection) Unlock() {
	for _, c := range in.caches() {
		if c.lock != nil {
			_ = c.lock.Close() // It was only locked.
		}
	}
}

// caches returns those that are open, the user's first.
func (in *Inspection) caches() []*openCache {
	return slices.DeleteFunc([]*openCache{in.own, in.base}, func(c *openCache) bool { return c == nil })
}
