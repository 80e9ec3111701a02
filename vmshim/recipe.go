package vmshim

import (
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/vmshim/cmdline"
)

// recipe describes the subject for other machines. It is zero for a module or a
// source file, which are no classpath.
func (sub *subject) recipe(s *site, mainClass, dir string) cache.Recipe {
	mode := sub.command.Mode
	if len(sub.jars) == 0 || mode != cmdline.Jar && mode != cmdline.Class {
		return cache.Recipe{}
	}
	r := cache.Recipe{JDK: sub.jdk.Build, Feature: sub.jdk.Feature, Main: mainClass}
	for _, option := range sub.command.Options {
		if public := shaping(option); public != "" {
			r.Options = append(r.Options, public)
		}
	}
	if sub.fat != nil {
		r.Root, r.Jar = s.sidecar.Path(), true
		return r
	}
	r.Jar, r.Dir, r.Home = mode == cmdline.Jar, dir, sub.home()
	for _, j := range sub.jars {
		r.ClassPath = append(r.ClassPath, j.Spelled)
	}
	return r
}

// home is where the class loaders of an application look for its other jars.
func (sub *subject) home() string { return filepath.Dir(resolve(sub.jars[0].Path)) }

// shaping returns as much of a JVM option as bears on which archive fits, if
// that cannot be a secret, or else "".
func shaping(option string) string {
	name, value, _ := strings.Cut(option, "=")
	starts := func(prefixes ...string) bool { return cmdline.HasAnyPrefix(option, prefixes...) }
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
