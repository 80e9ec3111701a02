package cmdline

import (
	"slices"
	"strings"

	"classfs/vmshim/jdk"
)

// ParseTool is [Parse] for one of the JDK's tools, such as javac. A tool takes
// JVM options only from arguments that begin with [jdk.ToolPrefix].
func ParseTool(tool jdk.Tool, args []string, env Environment, syntax jdk.Syntax) (*Command, error) {
	options, appArgs := tool.Options(), []string(nil)
	for _, arg := range args {
		if option, ok := strings.CutPrefix(arg, jdk.ToolPrefix); ok {
			options = append(options, option)
		} else {
			appArgs = append(appArgs, arg)
		}
	}
	env.Vars = slices.DeleteFunc(slices.Clone(env.Vars), func(entry string) bool {
		return jdk.HasAnyPrefix(entry, "JDK_JAVA_OPTIONS=", "CLASSPATH=") // Only java reads these.
	})
	return Parse(slices.Concat(options, []string{"--module", tool.Module + "/" + tool.Name}, appArgs), env, syntax)
}
