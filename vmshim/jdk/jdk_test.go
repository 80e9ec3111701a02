package jdk

import (
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
)

// fakeHome makes the files of a JDK with some changed, and returns its java.
// A file with no text is left out.
func fakeHome(t *testing.T, changes map[string]string) string {
	t.Helper()
	files := map[string]string{
		"bin/java":             "\x7fELF",
		"release":              "IMPLEMENTOR=\"Acme\"\nJAVA_VERSION_DATE=\"2025-04-15\"\nJAVA_VERSION=\"17.0.15\"\n",
		"lib/modules":          strings.Repeat("m", 5000),
		"lib/server/libjvm.so": "build 1",
	}
	maps.Copy(files, changes)
	home := t.TempDir()
	for name, text := range files {
		if path := filepath.Join(home, name); text != "" {
			testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			testenv.Must(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return home + "/bin/java"
}

func identify(t testing.TB, java string) *JDK {
	t.Helper()
	j, err := Identify(java)
	testenv.Must(t, err)
	return j
}

func TestIdentifyFollowsLinks(t *testing.T) {
	java := fakeHome(t, nil)
	t.Chdir(t.TempDir())
	testenv.Must(t, os.Symlink(java, "link"))
	j := identify(t, "link")
	if j.Java != "link" || j.Home+"/bin/java" != java || j.Version != "17.0.15" || j.Feature != 17 || j.Vendor != "Acme" {
		t.Errorf("JDK = %+v", j)
	}
}

func TestBuildDependsOnContentAlone(t *testing.T) {
	build := identify(t, fakeHome(t, nil)).Build
	if other := identify(t, fakeHome(t, nil)).Build; other != build {
		t.Errorf("a copy has build %s, not %s", other, build)
	}
	for name, text := range map[string]string{
		"release":              `JAVA_VERSION="17.0.16"`,
		"lib/modules":          strings.Repeat("m", 5001),
		"lib/server/libjvm.so": "build 2",
	} {
		if identify(t, fakeHome(t, map[string]string{name: text})).Build == build {
			t.Errorf("another %s gives the same build", name)
		}
	}
}

func TestIdentifyWithoutAReleaseFile(t *testing.T) {
	jar, err := os.ReadFile(testenv.JDK(t, 17) + "/lib/jrt-fs.jar")
	testenv.Must(t, err)
	if j := identify(t, fakeHome(t, map[string]string{"release": "", "lib/jrt-fs.jar": string(jar)})); j.Feature != 17 {
		t.Errorf("JDK = %+v", j)
	}
}

func TestIdentifyRefuses(t *testing.T) {
	for _, tc := range []struct{ file, text, why string }{
		{"bin/java", "", "no such file"},
		{"bin/java", "#!/bin/sh\n", "script"},
		{"release", "", "not in the home"},
		{"release", `JAVA_VERSION="1.8.0_402"`, "too old"},
		{"lib/j9vm/libjvm.so", "j9", "not HotSpot"},
		{"lib/server/libjvm.so", "", "no HotSpot server VM"},
	} {
		_, err := Identify(fakeHome(t, map[string]string{tc.file: tc.text}))
		if r, ok := errors.AsType[Refusal](err); !ok || !strings.Contains(r.Why, tc.why) || r.Fix == "" {
			t.Errorf("%s = %q: error %v, want %q", tc.file, tc.text, err, tc.why)
		}
	}
	if j, err := Identify(testenv.JDK(t, 8) + "/bin/java"); err == nil {
		t.Errorf("JDK 8 = %+v", j)
	}
}

func TestNewerReleasesAreUnknown(t *testing.T) {
	for version, known := range map[string]bool{"11.0.9.1": true, "22": true, "25.0.3": true, "27": true, "28-ea": false} {
		if j := identify(t, fakeHome(t, map[string]string{"release": "JAVA_VERSION=" + version})); j.Known() != known {
			t.Errorf("%s: known = %v", version, j.Known())
		}
	}
}

func TestCleanEnv(t *testing.T) {
	got := CleanEnv([]string{"JAVA_TOOL_OPTIONS=-ea", "LANG=C", "_JAVA_OPTIONS=", "JDK_JAVA_OPTIONS=-ea", "CLASSPATH=."})
	if !slices.Equal(got, []string{"LANG=C"}) {
		t.Errorf("environment = %q", got)
	}
	if CleanEnv(nil) == nil {
		t.Error("os/exec takes a nil environment for our own")
	}
}

func FuzzRelease(f *testing.F) {
	f.Add("A=1\nJAVA_VERSION=\"17.0.15-ea\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		version := valueOf(text, "JAVA_VERSION=")
		if feature, update := parseVersion(version); feature < 0 || update < 0 || strings.Contains(version, "\n") {
			t.Errorf("version %q = %d, %d", version, feature, update)
		}
	})
}

func BenchmarkIdentify(b *testing.B) {
	java := testenv.JDK(b, 25) + "/bin/java"
	for b.Loop() {
		identify(b, java)
	}
}

func TestOnlyGlibcTrimsItsHeap(t *testing.T) {
	musl := fakeHome(t, map[string]string{"bin/java": "\x7fELF/lib/ld-musl-x86_64.so.1"})
	if !identify(t, fakeHome(t, nil)).TrimNativeHeap || identify(t, musl).TrimNativeHeap {
		t.Error("the trait does not follow the C library")
	}
}

func TestRandomBasesAreAlignedAsHotSpotWants(t *testing.T) {
	for seed := range uint64(100) {
		if old, now := TraitsOf(21, 0).alignedAddress("arm64", seed), TraitsOf(25, 0).alignedAddress("arm64", seed); old%(32*gib) != 0 || now%(4*gib) != 0 {
			t.Fatalf("got %#x and %#x", old, now)
		}
	}
}

func FuzzImage(f *testing.F) {
	header, _ := binary.Append(nil, binary.NativeEndian, imageHeader{Magic: 0xcafedada, Slots: 1, LocationsSize: 7, StringsSize: 24})
	image := string(header) + "\xff\xff\xff\xff\x00\x00\x00\x00" + "\x10\x00\x18\x10\x38\x03\x00" + "jdk/internal/vm\x00options\x00" + "-ea"
	if options, err := builtInOptions(strings.NewReader(image)); options != "-ea" {
		f.Errorf("got %q, %v", options, err)
	}
	f.Add(image)
	f.Fuzz(func(t *testing.T, image string) {
		if options, _ := builtInOptions(strings.NewReader(image)); len(options) > maxImageRead {
			t.Errorf("got %d bytes", len(options))
		}
	})
}
