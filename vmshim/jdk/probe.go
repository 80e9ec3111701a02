package jdk

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// CleanEnv returns a copy of environ without the variables that give a JVM
// options or a class path.
func CleanEnv(environ []string) []string {
	return slices.DeleteFunc(append([]string{}, environ...), func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JDK_AOT_VM_OPTIONS", "CLASSPATH":
			return true
		}
		return false
	})
}

// Probe asks the JVM for the traits that its flags and log tags show. The
// others stay as the table has them. It runs java twice.
func (j *JDK) Probe(ctx context.Context) (Traits, error) {
	table, err := j.ask(ctx, "-XX:+UnlockDiagnosticVMOptions", "-XX:ActiveProcessorCount=1", "-XX:+PrintFlagsFinal")
	if err != nil {
		return Traits{}, err
	}
	help, err := j.ask(ctx, "-Xlog:help")
	if err != nil {
		return Traits{}, err
	}
	flags := parseFlagTable(table)
	t := j.Traits
	t.SerialWhenSmall = flags["UseSerialGC"] == "true"
	t.CompactHeadersByDefault = flags["UseCompactObjectHeaders"] == "true"
	_, t.CompactHeaders = flags["UseCompactObjectHeaders"]
	_, t.ClassLinking = flags["AOTClassLinking"]
	_, t.RelocationMode = flags["ArchiveRelocationMode"]
	t.TierThresholds = flags["Tier2InvokeNotifyFreqLog"] != "" && flags["Tier3DelayOn"] != "" && flags["Tier4CompileThreshold"] != ""
	t.TrimNativeHeap = t.TrimNativeHeap && flags["TrimNativeHeapInterval"] != ""
	t.LogTags = []string{"cds*"}
	if t.ClassLinking && strings.Contains(help, " aot,") { // 11 has the tag too, for its AOT compiler
		t.LogTags = append(t.LogTags, "aot*")
	}
	return t, nil
}

// ask returns what java prints on stdout when it starts with these options.
func (j *JDK) ask(ctx context.Context, options ...string) (string, error) {
	cmd := exec.CommandContext(ctx, j.Java, append(options, "-version")...)
	cmd.Env = CleanEnv(os.Environ())
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("probe %s: %w", j.Java, err)
	}
	return string(out), nil
}

// parseFlagTable reads the lines of -XX:+PrintFlagsFinal: "bool UseG1GC = true {product}".
func parseFlagTable(table string) map[string]string {
	flags := map[string]string{}
	for line := range strings.Lines(table) {
		if words := strings.Fields(line); len(words) > 3 && words[2] == "=" {
			flags[words[1]] = words[3]
		}
	}
	return flags
}
