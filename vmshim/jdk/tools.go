package jdk

import "slices"

// ToolPrefix marks those of a tool's arguments that are for its JVM.
const ToolPrefix = "-J"

// toolHeap is the initial heap that is built into each tool.
const toolHeap = "8m"

// A Tool is a program in a JDK's bin folder that starts a JVM on one of the JDK's modules.
type Tool struct {
	Name, Module string
	// AllModules says that it resolves all of the default modules, for the code that it runs.
	AllModules bool
}

// tools lists those that gain from an archive. The others run as they are.
var tools = []Tool{
	{"javac", "jdk.compiler", true},
	{"javadoc", "jdk.javadoc", true},
	{"jar", "jdk.jartool", false},
	{"jarsigner", "jdk.jartool", false},
	{"javap", "jdk.jdeps", false},
	{"jdeps", "jdk.jdeps", false},
	{"jdeprscan", "jdk.jdeps", false},
	{"jshell", "jdk.jshell", false},
	{"keytool", "java.base", false},
}

// FindTool returns the tool with this name.
func FindTool(name string) (Tool, bool) {
	if i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i], true
	}
	return Tool{}, false
}

// Options returns the JVM options that are built into the tool.
func (t Tool) Options() []string {
	if t.AllModules {
		return []string{"-Xms" + toolHeap, "--add-modules=ALL-DEFAULT"}
	}
	return []string{"-Xms" + toolHeap}
}
