package jdk

import (
	"slices"
	"strconv"
	"strings"

	"classfs/vmshim/host"
)

// A Fit describes the archive that suits a JVM's options.
type Fit struct {
	// Dump holds the options for -Xshare:dump, and is the archive's key: two
	// sets of options can share an archive if their Dump is equal.
	Dump []string
	// Load holds the options for a test of the archive, with the collector
	// that the user's JVM will have.
	Load []string
	// ModulePath holds the entries of --module-path, as absolute paths.
	ModulePath []string
	// Agents holds the jars of -javaagent options, as given. The JVM rejects
	// the archive if the manifest of one has a Boot-Class-Path.
	Agents []string
	// Linkable says that an archive whose classes are linked ahead of time fits too.
	// Options with equal Dump can differ in this.
	Linkable bool
	// NeedsMinHeap says that the JVM must be given a larger initial heap with such an archive.
	NeedsMinHeap bool
	// InitialHeap is the option that sizes the heap at the start, or "". ToolHeap is that for a [Tool].
	InitialHeap, ToolHeap string
	// NoDefaultArchive says that plain java would map no archive. Only a JVM that maps
	// one warns when an agent extends the boot class path.
	NoDefaultArchive bool
	// HeapSize is the most that the heap can grow to, or 0 if -Xmx is given.
	HeapSize uint64
	// OmitsVersioned says that the archive must hold no class of which a multi-release jar
	// has a later version, because an agent would rewrite the base version and
	// the JVM would run that. Options with equal Dump agree in this.
	OmitsVersioned bool
}

// Fit finds the archive for a JVM with these options and limits. The options
// are all of the user's, in the order that HotSpot applies them, each as one
// word, with --module=NAME for a main module. The function absolute resolves a path
// against the working folder. An error is a [Refusal] to run
// the command untouched, or [NoArchive].
func (j *JDK) Fit(options []string, limits host.Limits, absolute func(string) string) (Fit, error) {
	s, err := j.readOptions(options)
	if err != nil {
		return Fit{}, err
	}
	h, err := j.predictHeap(s.flags, limits)
	if err != nil {
		return Fit{}, err
	}
	if j.NeedsCompressedOops && !h.compressedOops {
		return Fit{}, NoArchive{Refusal{
			"This JDK shares classes only with compressed oops, which ZGC and heaps from 32 GB up do without.",
			"Use JDK 17 or newer.",
		}}
	}
	unshared := !j.sharesByDefault(h, s.flags)
	if s.hasAgent() && unshared {
		return Fit{}, NoArchive{Refusal{
			"An agent may extend the boot class path, which prints a warning only where classes are shared, and plain java would share none here.",
			"Give the JDK a default archive with java -Xshare:dump.",
		}}
	}
	for i, entry := range s.modulePath {
		s.modulePath[i] = absolute(entry)
	}
	room, needsMinHeap := roomForLinked(s.flags, h)
	fit := Fit{
		NoDefaultArchive: unshared,
		InitialHeap:      initialHeapOption(s.flags, h, limits),
		ToolHeap:         toolHeapOption(s.flags, h),
		ModulePath:       s.modulePath,
		Agents:           s.agents,
		Linkable:         j.ClassLinking && room && linkable(s),
		OmitsVersioned:   s.hasAgent() && !j.AgentsSeeVersions,
	}
	fit.NeedsMinHeap = fit.Linkable && needsMinHeap
	if !s.flags.given("MaxHeapSize") {
		fit.HeapSize = max(h.size, s.flags.number("InitialHeapSize", 0), s.flags.number("MinHeapSize", 0))
	}
	common := slices.Concat([]string{"-Xms64m", "-Xmx512m"}, j.layoutOptions(s, h), moduleOptions(s))
	if fit.OmitsVersioned {
		common = append(common, "-Dclassfs.unversioned=true") // only for the key
	}
	// Every collector accepts what G1 dumps, as with the JDK's own archives,
	// and up to JDK 21 no other puts heap objects into an archive.
	fit.Dump = slices.Concat([]string{"-XX:+" + string(g1)}, common)
	fit.Load = slices.Concat([]string{"-XX:+UnlockExperimentalVMOptions", "-XX:+" + string(h.collector)}, common)
	return fit, nil
}

// RequiredAtRun returns those of a [Fit.Dump] that a JVM must have too, to accept the archive.
func RequiredAtRun(dump []string) []string {
	return slices.DeleteFunc(slices.Clone(dump), func(option string) bool {
		return option == "-XX:+"+string(g1) || strings.HasPrefix(option, "-Xm") || strings.HasPrefix(option, "-D")
	})
}

// layoutOptions returns the options that shape objects and parsed classes.
func (t Traits) layoutOptions(s *settings, h heap) []string {
	var options []string
	add := func(wanted bool, option string) {
		if wanted {
			options = append(options, option)
		}
	}
	add(h.compressedOops, "-XX:+UseCompressedOops")
	add(!h.compressedOops, "-XX:-UseCompressedOops")
	add(h.compactHeaders, "-XX:+UseCompactObjectHeaders")
	add(!h.compactHeaders && t.CompactHeaders, "-XX:-UseCompactObjectHeaders")
	add(h.alignment != defaultAlignment, "-XX:ObjectAlignmentInBytes="+strconv.FormatUint(h.alignment, 10))
	add(s.flags.off("CompactStrings"), "-XX:-CompactStrings")
	// HotSpot applies the rest while it parses a class, and never checks that
	// an archive was dumped with the same.
	for _, name := range [...]string{"RestrictContended", "EnableContended", "RestrictReservedStack", "CompactFields", "UseEmptySlotsInSupers"} {
		add(s.flags.off(name), "-XX:-"+name)
	}
	for _, name := range [...]string{"ContendedPaddingWidth", "FieldsAllocationStyle", "PreserveAllAnnotations"} {
		if s.flags.given(name) {
			options = append(options, s.flags.option(name))
		}
	}
	add(s.preview, "--enable-preview")
	add(s.noFinalization, "--finalization=disabled")
	return options
}

// moduleOptions returns the options that decide which module a class is in.
func moduleOptions(s *settings) []string {
	options := slices.Clone(s.graph)
	if len(s.graph) > 0 {
		// This property keeps the module graph out of the archive. With an
		// archived graph the JVM would skip its warnings about these options,
		// and leave them in the system properties.
		options = append(options, "-Djdk.module.showModuleResolution=false")
	}
	if len(s.modulePath) > 0 {
		options = append(options, "--module-path="+strings.Join(s.modulePath, ":"))
	}
	if s.mainModule != "" {
		// This is what java makes of --module, which would end the options.
		options = append(options, "-Djdk.module.main="+s.mainModule)
	}
	return options
}

// linkable reports whether classes can be linked ahead of time. They need the
// archive's heap objects and module graph, no agent gets to see them load, and
// some of the JDK's come initialised, with their assertions off.
func linkable(s *settings) bool {
	return len(s.graph) == 0 && !s.tracedGraph && len(s.modulePath) == 0 &&
		!s.hasAgent() && !s.expectsAgent && !s.flags.on("EnableDynamicAgentLoading") && !s.debugger && !s.systemAssertions
}

// sharesByDefault reports whether one of the JDK's own archives fits.
func (j *JDK) sharesByDefault(h heap, f flags) bool {
	name := "lib/server/classes"
	if !h.compressedOops {
		name += "_nocoops"
	}
	switch {
	case h.compactHeaders == j.CompactHeadersByDefault:
	case h.compactHeaders:
		name += "_coh"
	default:
		name += "_nocoh"
	}
	return h.alignment == defaultAlignment && !f.off("CompactStrings") && j.has(name+".jsa")
}
