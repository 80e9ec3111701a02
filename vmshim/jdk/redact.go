package jdk

import (
	"slices"
	"strings"
)

// Redact returns as much of a JVM option as bears on which archive fits, if
// that cannot be a secret, or else "".
func Redact(option string) string {
	name, value, _ := strings.Cut(option, "=")
	starts := func(prefixes ...string) bool { return HasAnyPrefix(option, prefixes...) }
	sizes := []string{
		"-XX:MaxHeapSize", "-XX:InitialHeapSize", "-XX:MaxRAM", "-XX:MaxRAMPercentage", "-XX:ActiveProcessorCount",
		"-XX:InitialRAMPercentage", "-XX:NewSize", "-XX:NewRatio", "-XX:ObjectAlignmentInBytes", "-XX:ContendedPaddingWidth",
	}
	switch {
	case starts("-XX:+", "-XX:-") && option == name, starts("-Xmx", "-Xms", "-Xmn"), slices.Contains(sizes, name),
		starts("--add-opens=", "--add-exports=", "--add-reads=", "--add-modules=", "--enable-native-access=", "--enable-final-field-mutation="),
		option == "--enable-preview", option == "-esa", name == "--finalization" && value == "disabled":
		return option
	case starts("-javaagent:"), name == "-agentlib:jdwp", name == "-Djdk.attach.allowAttachSelf", name == "-XX:StartFlightRecording":
		return name
	case starts("-Dcom.sun.management"):
		return "-Dcom.sun.management.jmxremote"
	}
	return ""
}
