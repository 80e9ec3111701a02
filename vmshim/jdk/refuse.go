package jdk

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A cause ends the sentence that begins with the name of an option.
type cause string

const (
	managesSharing cause = "shows that you manage class data sharing yourself."
	stopsSharing   cause = "makes the JVM ignore an archive of the application's classes."
	choosesClasses cause = "changes which classes are loaded in a way that an archive would hide."
	shapesClasses  cause = "bears on classes that the JVM generates or checks, which it would take from an archive instead."
	choosesVM      cause = "selects another VM than the one that classfs identified."
	printsOptions  cause = "would print the options that classfs adds."
	warnsOfSharing cause = "can make java warn about its own archive, which classfs would silence."
	sizesHeap      cause = "sizes the heap by rules that classfs does not follow."
	notInRelease   cause = "is not a product option of this release."
)

// refuse refuses the option with this name, which must not include a value.
func refuse(name string, c cause) error {
	reason := Refusal{name + " " + string(c), "Remove " + name + " to let classfs use an archive."}
	if c == stopsSharing || c == shapesClasses || c == sizesHeap {
		return NoArchive{reason}
	}
	return reason
}

// classProperties holds the families of the JDK's properties that dump or alter
// lambdas, method handles and proxies, or that check jars as they are opened.
var classProperties = []string{
	"-Djdk.internal.lambda.", "-Djdk.invoke.", "-Djava.lang.invoke.", "-Djdk.proxy.", "-Dsun.misc.ProxyGenerator.",
	"-Dsun.misc.URLClassPath.disableJarChecking", "-Dsun.misc.URLClassPath.debug", "-Djdk.net.URLClassPath.showIgnored",
}

// refuseOption checks an option that is not an -XX flag.
func (j *JDK) refuseOption(option string) error {
	name, _, _ := strings.Cut(option, "=")
	switch name {
	case "--patch-module", "--upgrade-module-path", "--limit-modules",
		"-Xverify", "-Xverify:all", "-Xfuture", "-verify":
		return refuse(name, stopsSharing)
	case "-Djdk.util.jar.version", "-Djdk.util.jar.enableMultiRelease", "-Djava.home", "-Djava.system.class.loader":
		return refuse(name, choosesClasses)
	case "-XXaltjvm", "-zero", "-minimal", "-dcevm", "-truffle":
		return refuse(name, choosesVM)
	case "-client":
		if j.has("lib/client") { // otherwise java ignores it
			return refuse(name, choosesVM)
		}
	}
	if HasAnyPrefix(name, classProperties...) {
		return refuse(name, shapesClasses)
	}
	switch name, _, _ = strings.Cut(name, ":"); name {
	case "-Xshare":
		return refuse(name, managesSharing)
	case "-Xbootclasspath/a":
		return refuse(name, stopsSharing)
	}
	return nil
}

// refuseFlags checks the -XX flags, once the last value of each is known.
func (j *JDK) refuseFlags(f flags) (refusals []error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		refusals = append(refusals, j.refuseFlag(name, f))
	}
	return refusals
}

func (j *JDK) refuseFlag(name string, f flags) error {
	switch {
	case isSharingFlag(name):
		return refuse("-XX:"+name, managesSharing)
	case name == "UseCompressedClassPointers" && f.off(name):
		return refuse("-XX:-"+name, warnsOfSharing)
	case !f.on(name):
		return nil
	}
	switch name {
	case "PrintFlagsFinal", "PrintFlagsRanges", "PrintCommandLineFlags", "PrintVMOptions":
		return refuse("-XX:+"+name, printsOptions)
	case "BytecodeVerificationLocal":
		return refuse("-XX:+"+name, stopsSharing)
	case "AggressiveHeap":
		return refuse("-XX:+"+name, sizesHeap)
	case "UseCompactObjectHeaders":
		if !j.CompactHeaders {
			return refuse("-XX:+"+name, notInRelease)
		}
	}
	return nil
}

// firstRefusal returns the first refusal that leaves a command untouched, or else the first of any kind.
func firstRefusal(refusals []error) error {
	for _, err := range refusals {
		if err != nil && !errors.As(err, new(NoArchive)) {
			return err
		}
	}
	return cmp.Or(refusals...)
}

func isSharingFlag(name string) bool {
	switch name {
	case "DumpLoadedClassList", "ExtraSharedClassListFile", "RecordDynamicDumpInfo", "AllowArchivingWithJavaAgent",
		"AutoCreateSharedArchive", "PrintSharedArchiveAndExit", "CRaCCheckpointTo", "CRaCRestoreFrom":
		return true
	}
	return strings.HasPrefix(name, "AOT") || strings.HasPrefix(name, "Archive") ||
		strings.HasPrefix(name, "Shared") || strings.HasSuffix(name, "SharedSpaces")
}
