package builder

import (
	"os"
	"strings"
	"testing"

	"classfs/integration/testenv"
)

func TestAnArchiveThatAnAgentWouldCrashOnIsRefused(t *testing.T) {
	const generated = "java.lang.invoke.BoundMethodHandle$Species_LIJFD"
	dir := t.TempDir()
	j := jvm{java: testenv.JDK(t, 17) + "/bin/java", dir: dir}
	check := func(list string) error {
		if err := os.WriteFile(dir+"/list", []byte("java/lang/Object\n"+list), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := j.run(t.Context(), []string{"-Xshare:dump", "-XX:SharedClassListFile=list", "-XX:SharedArchiveFile=a.jsa"}); err != nil {
			t.Fatal(err)
		}
		return j.loadUnderAgent(t.Context(), dir, []string{generated, "java/util/Stack"}, nil, "a.jsa", nil)
	}
	if err := check("java/util/Stack\n"); err != nil {
		t.Error(err)
	}
	if err := check("@lambda-form-invoker [SPECIES_RESOLVE] " + generated + "\n"); err == nil || !strings.Contains(err.Error(), "would crash") {
		t.Errorf("got %v, want a crash", err)
	}
}
