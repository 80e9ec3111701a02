package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"classfs/vmshim/jdk"
)

// longForm returns the long name of a launcher option whose value may be the next word.
func longForm(name string, syntax jdk.Syntax) (string, bool) {
	switch name {
	case "-cp", "-classpath":
		return "--class-path", true
	case "-p":
		return "--module-path", true
	case "-m":
		return "--module", true
	case "--class-path", "--module", "--source", "--module-path", "--upgrade-module-path",
		"--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads", "--patch-module":
		return name, true
	}
	return name, slices.Contains(syntax.NewerOptions, name)
}

// launcherOnly reports whether the launcher keeps option to itself and still runs the application
// on the usual VM.
func launcherOnly(option string) bool {
	switch option {
	case "-server", "-showversion", "--show-version", "-XshowSettings":
		return true
	}
	return jdk.HasAnyPrefix(option, "-XshowSettings:", "-splash:")
}

// unalias returns the option that the launcher gives HotSpot for one of its own.
func unalias(option string) string {
	switch option {
	case "-verbosegc":
		return "-verbose:gc"
	case "-noclassgc":
		return "-Xnoclassgc"
	case "-verify":
		return "-Xverify:all"
	case "-verifyremote":
		return "-Xverify:remote"
	case "-noverify":
		return "-Xverify:none"
	case "-Xdiag":
		return "-Dsun.java.launcher.diag=true"
	case "--show-module-resolution":
		return "-Djdk.module.showModuleResolution=true"
	}
	if jdk.HasAnyPrefix(option, "-ss", "-ms", "-mx") {
		return "-X" + option[1:]
	}
	return option
}

// ErrNoApplication reports a command such as java -version.
var ErrNoApplication = errors.New("java starts no application")

// checkOption accepts the options with which HotSpot goes on to run the application.
func checkOption(option string) error {
	switch option {
	case "-version", "--version", "-fullversion", "--full-version", "-Xinternalversion",
		"-h", "-?", "-help", "--help", "-X", "--help-extra", "-Xlog:help",
		"--dry-run", "--list-modules", "--validate-modules", "-d", "--describe-module",
		"-Xshare:dump", "-XX:AOTMode=create", "-XX:+PrintFlagsInitial", "-XX:+PrintSharedArchiveAndExit":
		return fmt.Errorf("with %s, %w", option, ErrNoApplication)
	case "-verbose", "--enable-preview":
		return nil
	}
	name, _, _ := strings.Cut(option, ":")
	switch name {
	case "-ea", "-da", "-esa", "-dsa",
		"-enableassertions", "-disableassertions", "-enablesystemassertions", "-disablesystemassertions":
		return nil
	}
	switch {
	case strings.HasPrefix(option, "--describe-module="):
		return checkOption("--describe-module")
	case jdk.HasAnyPrefix(option, "-XXaltjvm=", "-Xfuture"):
		return notUnderstood(option)
	case jdk.HasAnyPrefix(option, "-D", "-X", "-verbose:", "-javaagent:", "-agentlib:", "-agentpath:",
		"--module-path=", "--upgrade-module-path=", "--add-modules=", "--limit-modules=", "--patch-module=",
		"--add-exports=", "--add-opens=", "--add-reads=", "--enable-native-access=",
		"--enable-final-field-mutation=", "--illegal-final-field-mutation=",
		"--illegal-access=", "--illegal-native-access=", "--finalization=", "--sun-misc-unsafe-memory-access="):
		return nil
	}
	return notUnderstood(option)
}

// notUnderstood names an option without its value, which may be a secret.
func notUnderstood(option string) error {
	if !strings.HasPrefix(option, "-") {
		return errors.New("a word among the JVM's options is not an option")
	}
	if i := strings.IndexAny(option, "=:"+space); i >= 0 {
		option = option[:i]
	}
	return fmt.Errorf("classfs does not understand the option %q", option)
}
