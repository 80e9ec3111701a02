// Package vmshim is the launcher: it turns java's command line into one that
// starts faster and does the same. A launch has three steps.
//
//  1. [Inspect], or [Open] for a real launch, reads the JDK, the command, its jars and the caches into facts.
//  2. [plan.Decide] turns the facts into a plan, and touches nothing.
//  3. [Inspection.Prepare] makes the plan's files, and [Launch] becomes the JVM.
package vmshim

import (
	"path/filepath"

	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/plan"
)

// A Request is a command to launch. Its plan depends on no other environment or working folder than Env.
type Request struct {
	// Tool names one of the JDK's tools, such as javac. It is empty for java.
	Tool string
	Args []string
	Env  cmdline.Environment
	// Invoked is the path by which the launcher was run as java or as a tool, if it was.
	// It may lie in a JDK home of ours.
	Invoked string
	Goal    plan.Goal

	// Cache names the cache, as cache.Locate takes it.
	Cache string
	// ReadOnly uses the cache's archives and writes nothing.
	ReadOnly bool
	// NoMount reads plain copies even where the cache is mounted.
	NoMount bool
	// Off runs plain java.
	Off bool
	// Strict fails a launch whose cache cannot be used, where it would fall back.
	Strict bool
	// Verbose says on standard error what the launch gets from the cache.
	Verbose bool
	// Machine is the one to plan for, if not this one.
	Machine host.Machine
}

// NewRequest returns the request for java with these arguments, in this process's environment.
func NewRequest(args []string) Request { return Request{Args: args, Env: cmdline.CurrentEnvironment()} }

// RequestAs is [NewRequest] for a launcher that was run by the path invoked, which may be "".
func RequestAs(invoked string, args []string) Request {
	req := NewRequest(args)
	if req.Invoked = invoked; invoked != "" && filepath.Base(invoked) != "java" {
		req.Tool = filepath.Base(invoked)
	}
	return req
}
