package jdk

import (
	"path/filepath"
	"slices"
	"strings"
)

// settings is what a JVM's options say that bears on an archive.
type settings struct {
	flags flags

	mainModule string
	modulePath []string
	// graph holds the options that add to the module graph, one value each.
	graph []string
	// tracedGraph says that the JVM will not take the graph from an archive.
	tracedGraph bool

	agents      []string // jars of -javaagent
	nativeAgent bool     // The debugger does not count.
	debugger    bool
	// expectsAgent says that the application may attach one to itself.
	expectsAgent bool

	preview          bool
	noFinalization   bool
	systemAssertions bool
}

// readOptions goes through options in the order that HotSpot does.
func (j *JDK) readOptions(options []string) (*settings, error) {
	s := &settings{flags: flags{}}
	var refusals []error
	for _, option := range options {
		refusals = append(refusals, j.refuseOption(option))
		s.read(option)
	}
	if err := firstRefusal(append(refusals, j.refuseFlags(s.flags)...)); err != nil {
		return nil, err
	}
	if s.flags.given("StartFlightRecording", "FlightRecorderOptions") {
		s.addModule("jdk.jfr")
	}
	if s.flags.on("EnableJVMCI") || s.flags.on("UseJVMCICompiler") || s.flags.on("UseGraalJIT") || s.flags.on("EnableJVMCIProduct") {
		s.addModule("jdk.internal.vm.ci")
	}
	slices.Sort(s.graph)
	s.graph = slices.Compact(s.graph)
	return s, nil
}

func (s *settings) read(option string) {
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case "--module", "-Djdk.module.main":
		s.mainModule, _, _ = strings.Cut(value, "/")
	case "-Djdk.attach.allowAttachSelf":
		s.expectsAgent = true
	case "--module-path":
		s.modulePath = filepath.SplitList(value)
	case "--add-modules", "--enable-native-access", "--enable-final-field-mutation":
		for module := range strings.SplitSeq(value, ",") {
			if module != "" {
				s.graph = append(s.graph, name+"="+module)
			}
		}
	case "--add-opens", "--add-exports", "--add-reads":
		s.graph = append(s.graph, option)
	case "--illegal-native-access", "--illegal-final-field-mutation", "--show-module-resolution", "--validate-modules",
		"-Djdk.module.showModuleResolution", "-Djdk.module.validation":
		s.tracedGraph = true
	case "--enable-preview":
		s.preview = true
	case "--finalization":
		s.noFinalization = value == "disabled"
	case "-esa", "-enablesystemassertions":
		s.systemAssertions = true
	case "-agentlib:jdwp":
		s.debugger = true
	default:
		s.readPrefixed(option, name)
	}
}

// readPrefixed reads the options whose value follows without an equals sign.
func (s *settings) readPrefixed(option, name string) {
	var rest string
	starts := func(prefix string) (ok bool) {
		rest, ok = strings.CutPrefix(option, prefix)
		return ok
	}
	switch {
	case starts("-XX:"):
		flag, value := parseFlag(rest)
		s.flags[flag] = value
	case starts("-Xmx"), starts("-mx"):
		s.flags["MaxHeapSize"] = rest
	case starts("-Xms"), starts("-ms"):
		s.flags["InitialHeapSize"], s.flags["MinHeapSize"] = rest, rest
	case starts("-Xmn"):
		s.flags["NewSize"] = rest
	case starts("-javaagent:"):
		s.agents = append(s.agents, strings.TrimPrefix(name, "-javaagent:"))
		s.addModule("java.instrument")
	case starts("-Xrunjdwp"):
		s.debugger = true
	case starts("-agentlib:"), starts("-agentpath:"), starts("-Xrun"):
		s.nativeAgent = true
	case starts("-Dcom.sun.management"):
		s.addModule("jdk.management.agent")
	case starts("-ea:"), starts("-enableassertions:"):
		s.systemAssertions = s.systemAssertions || strings.HasPrefix(rest, "java") ||
			strings.HasPrefix(rest, "jdk") || strings.HasPrefix(rest, "sun")
	}
}

func (s *settings) addModule(name string) { s.graph = append(s.graph, "--add-modules="+name) }

// hasAgent reports whether an agent may see and rewrite classes as they load.
func (s *settings) hasAgent() bool { return len(s.agents) > 0 || s.nativeAgent }
