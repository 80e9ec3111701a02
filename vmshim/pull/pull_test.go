package pull

import (
	"strings"
	"testing"

	"classfs/cache"
	"classfs/cache/registry"
	"classfs/vmshim/jdk"
)

func TestRecipesHoldOnlyOptionsThatShapeAnArchive(t *testing.T) {
	for option, want := range map[string]string{
		"-XX:+UseZGC": "-XX:+UseZGC", "-Xmx40g": "-Xmx40g", "--add-modules=java.sql": "--add-modules=java.sql",
		"-javaagent:/a.jar=key=secret":           "-javaagent:/a.jar",
		"-Dcom.sun.management.x.password=secret": "-Dcom.sun.management.jmxremote",
		"-Dpassword=secret":                      "", "-XX:OnError=sh": "", "-XX:VMOptionsFile=/f": "", "@file": "", "-jar": "",
	} {
		if got := jdk.Redact(option); got != want {
			t.Errorf("jdk.Public(%q) = %q, want %q", option, got, want)
		}
		remote := registry.RemoteArchive{Archive: cache.Archive{Flag: jdk.ArchiveFlag, Recipe: cache.Recipe{Options: []string{option}}}}
		if err := checkRemoteArchive(remote); (err == nil) != (want == option) {
			t.Errorf("a pull of %q: %v", option, err)
		}
	}
	if checkRemoteArchive(registry.RemoteArchive{Archive: cache.Archive{Flag: "-agentpath:"}}) == nil {
		t.Error("a pull takes any option for the archive's")
	}
}

// FuzzRedact checks that a pull takes every option that a push sends, and that those hold no value of a property.
func FuzzRedact(f *testing.F) {
	for _, option := range []string{"-XX:+UseZGC", "-javaagent:/a.jar=key=secret", "-Dcom.sun.management.x=y", "-XX:MaxRAM=1g"} {
		f.Add(option)
	}
	f.Fuzz(func(t *testing.T, option string) {
		sent := jdk.Redact(option)
		if jdk.Redact(sent) != sent || jdk.HasAnyPrefix(sent, "-D", "-agent", "-javaagent") && strings.Contains(sent, "=") {
			t.Errorf("%q is sent as %q", option, sent)
		}
	})
}
