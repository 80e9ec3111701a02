package jdk

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"classfs/cache"
	"classfs/integration/testenv"
	"classfs/vmshim/host"
)

var large = host.Limits{CPUs: 8, Memory: 64 * gib, InnermostMemory: 64 * gib, HostCPUs: 8, HostMemory: 64 * gib}

// fakeJDK has the traits of a release, and a default archive.
func fakeJDK(t *testing.T, feature string) *JDK {
	t.Helper()
	return identify(t, fakeHome(t, map[string]string{"release": "JAVA_VERSION=" + feature, "lib/server/classes.jsa": "jsa"}))
}

func fit(t *testing.T, j *JDK, options string, limits host.Limits) Fit {
	t.Helper()
	f, err := j.Fit(strings.Fields(options), limits, cache.Absolute)
	if err != nil {
		t.Fatalf("%s: %v", options, err)
	}
	return f
}

func TestOptionsShareAnArchiveOnlyWithinAGroup(t *testing.T) {
	j, owners := fakeJDK(t, "25"), map[string]string{}
	for _, group := range [][]string{
		{"", "-Xmx1g", "-Xmx40g -Xmx31g", "-Dpassword=x -ea -Xss1m", "-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1", "-XX:MaxRAMPercentage=25",
			"-XX:+PerfDisableSharedMem", "-XX:+PrintFlagsFinal -XX:-PrintFlagsFinal", "-Xverify:none", "-agentlib:jdwp=server=y", "-client"},
		{"-Xmx32g", "-Xms0x1000000000", "-XX:-UseCompressedOops", "-XX:+UseZGC", "-XX:MaxRAMPercentage=75.0"},
		{"-XX:+UseCompactObjectHeaders"},
		{"-XX:ObjectAlignmentInBytes=16", "-XX:ObjectAlignmentInBytes=16 -Xmx40g"},
		{"-XX:-CompactStrings"},
		{"-XX:-RestrictContended"},
		{"-XX:ContendedPaddingWidth=64"},
		{"--enable-preview"},
		{"--finalization=disabled"},
		{"-javaagent:a.jar", "-javaagent:b.jar=token=x", "--add-modules=java.instrument"},
		{"-Dcom.sun.management.jmxremote", "-Dcom.sun.management.jmxremote.port=1"},
		{"-XX:StartFlightRecording", "-XX:StartFlightRecording:filename=x", "-XX:FlightRecorderOptions=stackdepth=9"},
		{"--add-modules=a,b", "--add-modules=b --add-modules=a,b"},
		{"--add-opens=java.base/java.lang=ALL-UNNAMED"},
		{"--module-path=/a --module=m", "--module-path=/b --module-path=/a --module=m/p.Main"},
		{"--module-path=/a --module=n"},
	} {
		want := fit(t, j, group[0], large).Dump
		key := strings.Join(want, " ")
		if owner, taken := owners[key]; taken {
			t.Errorf("%q and %q share %s", group[0], owner, key)
		}
		owners[key] = group[0]
		for _, options := range group[1:] {
			if got := fit(t, j, options, large).Dump; !slices.Equal(got, want) {
				t.Errorf("%s: dump %q, want %q", options, got, want)
			}
		}
	}
}

func TestFitRefusesWithoutShowingValues(t *testing.T) {
	for feature, list := range map[string]string{
		"25": `-Xshare:off -Xshare:auto -XX:SharedArchiveFile=secret -XX:ArchiveClassesAtExit=secret -XX:+AutoCreateSharedArchive
			-XX:DumpLoadedClassList=secret -XX:AOTCache=secret -XX:-UseSharedSpaces --patch-module=secret=x --limit-modules=secret
			--upgrade-module-path=secret -Djava.system.class.loader=secret -Xbootclasspath/a:secret -Xverify:all
			-Djdk.util.jar.version=secret -XX:+PrintFlagsFinal -XX:+PrintCommandLineFlags -XX:+PrintVMOptions -XXaltjvm=secret
			-XX:-UseCompressedClassPointers -XX:+AggressiveHeap -Xmx32760m`,
		"17": "-XX:+UseCompactObjectHeaders",
		"11": "-Xmx40g -XX:+UseZGC",
	} {
		for option := range strings.FieldsSeq(list) {
			_, err := fakeJDK(t, feature).Fit([]string{option}, large, cache.Absolute)
			if r, ok := errors.AsType[Refusal](err); !ok || r.Fix == "" || strings.Contains(r.Why+r.Fix, "secret") {
				t.Errorf("JDK %s, %s: error %#v", feature, option, err)
			}
		}
	}
}

func TestAgentsNeedADefaultArchive(t *testing.T) {
	j := identify(t, fakeHome(t, nil))
	fit(t, j, "-agentlib:jdwp=server=y", large)
	if _, err := j.Fit([]string{"-javaagent:a.jar"}, large, cache.Absolute); err == nil {
		t.Error("an agent was given an archive")
	}
}

func TestAgentsOnOlderJDKsGetAnOmitsVersionedArchive(t *testing.T) {
	j := fakeJDK(t, "21")
	plain, native, java := fit(t, j, "", large), fit(t, j, "-agentpath:/a.so", large), fit(t, j, "-javaagent:a.jar=k=v", large)
	if plain.OmitsVersioned || !native.OmitsVersioned || !java.OmitsVersioned || slices.Equal(plain.Dump, native.Dump) {
		t.Errorf("plain %+v\nnative %+v\njava %+v", plain, native, java)
	}
	if !slices.Equal(java.Agents, []string{"a.jar"}) {
		t.Errorf("agents = %q", java.Agents)
	}
	if fit(t, fakeJDK(t, "25"), "-javaagent:a.jar", large).OmitsVersioned {
		t.Error("JDK 25 gives agents the right version")
	}
}

func TestLinkable(t *testing.T) {
	j := fakeJDK(t, "25")
	for options, want := range map[string]bool{
		"": true, "-ea -Xmx40g": true, "-XX:+UseSerialGC": true,
		"-XX:+UseZGC": false, "-Xmx16m": false, "-esa": false, "-ea:java.util...": false, "-javaagent:a.jar": false,
		"-agentpath:/a.so": false, "-Xrunjdwp:server=y": false, "--enable-native-access=ALL-UNNAMED": false,
		"--illegal-native-access=deny": false, "-Dcom.sun.management.jmxremote": false, "--module-path=/a": false,
		"-XX:+UseSerialGC -Xms8m": false, "-XX:+UseSerialGC -Xmx128m -Xmn124m": false, "-XX:+UseParallelGC -Xmx128m -Xmn124m": false,
		"-XX:+UseParallelGC -Xms8m": true, "-XX:+UseSerialGC -Xms1g -Xmn512m": true,
	} {
		if got := fit(t, j, options, large).Linkable; got != want {
			t.Errorf("%q: linkable = %v", options, got)
		}
	}
	if fit(t, fakeJDK(t, "21"), "", large).Linkable {
		t.Error("JDK 21 cannot link ahead of time")
	}
}

func TestContainerLimitsCount(t *testing.T) {
	j, small := fakeJDK(t, "17"), large
	small.Memory, small.InnermostMemory = gib, gib
	for options, want := range map[string][]string{
		"-XX:MaxRAMPercentage=75":                          {"-XX:+UseSerialGC", "-XX:+UseCompressedOops"},
		"-XX:MaxRAMPercentage=75 -XX:-UseContainerSupport": {"-XX:+UseG1GC", "-XX:-UseCompressedOops"},
	} {
		if load := fit(t, j, options, small).Load; !slices.Contains(load, want[0]) || !slices.Contains(load, want[1]) {
			t.Errorf("%s: load %q, want %q", options, load, want)
		}
	}
	small.InnermostMemory = large.Memory
	if _, err := j.Fit([]string{"-XX:MaxRAMPercentage=75"}, small, cache.Absolute); err == nil {
		t.Error("a heap that depends on an ancestor's limit was predicted")
	}
}

func TestModulePathIsAbsolute(t *testing.T) {
	got, err := fakeJDK(t, "17").Fit([]string{"--module-path=../mods:/a.jar"}, large, func(path string) string { return "absolute " + path })
	if err != nil || !slices.Equal(got.ModulePath, []string{"absolute ../mods", "absolute /a.jar"}) {
		t.Errorf("module path = %q, %v", got.ModulePath, err)
	}
}

func FuzzFit(f *testing.F) {
	f.Add("-Xmx0x10g -XX:MaxRAMPercentage=1e99 -XX: -XX:+ --add-modules=,a -XX:ContendedPaddingWidth=8 -javaagent:")
	j := &JDK{Traits: TraitsOf(newestFeature, 0)}
	f.Fuzz(func(t *testing.T, options string) {
		got, err := j.Fit(strings.Fields(options), large, cache.Absolute)
		if err != nil {
			return
		}
		// The options of a dump must ask for that very dump.
		if again, err := j.Fit(got.Dump, large, cache.Absolute); err == nil && !slices.Equal(again.Dump, got.Dump) {
			t.Errorf("dump %q asks for %q", got.Dump, again.Dump)
		}
	})
}

func BenchmarkFit(b *testing.B) {
	j := &JDK{Traits: TraitsOf(newestFeature, 0)}
	options := strings.Fields("-Xmx1g -XX:+UseG1GC -Da=b --add-opens=java.base/java.lang=ALL-UNNAMED")
	for b.Loop() {
		_, err := j.Fit(options, large, cache.Absolute)
		testenv.Must(b, err)
	}
}

func TestOnlyG1sDefaultHeapStartsSmall(t *testing.T) {
	j := fakeJDK(t, "17")
	machine := func(memory uint64) host.Limits {
		return host.Limits{CPUs: 8, Memory: memory, InnermostMemory: memory, HostCPUs: 8, HostMemory: memory}
	}
	for _, c := range []struct {
		options string
		memory  uint64
		want    string
	}{
		{"", 64 * gib, "-XX:InitialRAMPercentage=0.0977"},
		{"-Xmx8g", 256 * gib, "-XX:InitialRAMPercentage=0.0244"},
		{"", 256 * gib, ""},
		{"", 4 * gib, ""},
		{"-Xms1g", 64 * gib, ""},
		{"-Xmn1g", 64 * gib, ""},
		{"-XX:+AlwaysPreTouch", 64 * gib, ""},
		{"-XX:+UseParallelGC", 64 * gib, ""},
	} {
		if got := fit(t, j, c.options, machine(c.memory)).InitialHeap; got != c.want {
			t.Errorf("%q with %d GiB: got %q, want %q", c.options, c.memory/gib, got, c.want)
		}
	}
}

func TestAToolsHeapStartsLargerUnlessTheUserHasSizedIt(t *testing.T) {
	j := fakeJDK(t, "17")
	for options, want := range map[string]string{"": "-XX:InitialHeapSize=67108864", "-Xmx32m": "", "-Xms16m": "", "-XX:+UseSerialGC": ""} {
		if got := fit(t, j, "-Xms8m "+options, large).ToolHeap; got != want {
			t.Errorf("%q: got %q, want %q", options, got, want)
		}
	}
}
