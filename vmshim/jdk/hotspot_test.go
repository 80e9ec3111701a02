package jdk

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/integration/testenv"
	"classfs/vmshim/classlist"
	"classfs/vmshim/host"
)

// eachJDK runs a test against every real JDK.
func eachJDK(t *testing.T, test func(*testing.T, *JDK)) {
	for _, feature := range []int{11, 17, 21, 25, 26, 27} {
		t.Run(strconv.Itoa(feature), func(t *testing.T) {
			t.Parallel()
			test(t, identify(t, testenv.JDK(t, feature)+"/bin/java"))
		})
	}
}

// run returns what a JVM that starts with these options prints on stdout.
func run(t *testing.T, j *JDK, options ...string) string {
	t.Helper()
	out, err := j.ask(t.Context(), options...)
	if err != nil {
		out, _ := exec.Command(j.Java, append(options, "-version")...).CombinedOutput()
		t.Fatalf("%q: %v\n%s", options, err, out)
	}
	return out
}

func TestProbeAgreesWithTheTable(t *testing.T) {
	eachJDK(t, func(t *testing.T, j *JDK) {
		probed, err := j.Probe(t.Context())
		testenv.Must(t, err)
		b, err := json.Marshal(probed)
		testenv.Must(t, err)
		var stored Traits
		testenv.Must(t, json.Unmarshal(b, &stored))
		if diff := cmp.Diff(j.Traits, stored); diff != "" {
			t.Errorf("traits (-table +probed):\n%s", diff)
		}
	})
}

func TestHeapIsTheOneHotSpotChooses(t *testing.T) {
	eachJDK(t, func(t *testing.T, j *JDK) {
		for _, line := range []string{
			"", "-XX:ActiveProcessorCount=1", "-XX:ActiveProcessorCount=4 -XX:MaxRAM=512m", "-XX:+NeverActAsServerClassMachine",
			"-XX:+UseParallelGC -Xmx32g", "-Xmx32256m", "-Xmx40g -XX:ObjectAlignmentInBytes=16", "-XX:MaxRAM=116g", "-XX:MaxRAM=122g",
			"-XX:MaxRAM=64g -XX:MaxRAMPercentage=75 -XX:+UseCompressedOops", "-XX:MaxRAM=256g -XX:ErgoHeapSizeLimit=8g",
		} {
			options := strings.Fields(line)
			s, err := j.readOptions(options)
			testenv.Must(t, err)
			h, err := j.predictHeap(s.flags, host.Read())
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			actual := parseFlagTable(run(t, j, append(options, "-Xms8m", "-XX:+PrintFlagsFinal")...))
			if actual[string(h.collector)] != "true" || actual["UseCompressedOops"] != strconv.FormatBool(h.compressedOops) {
				t.Errorf("%s: HotSpot does not choose %+v", line, h)
			}
		}
	})
}

func TestASmallInitialHeapKeepsTheMaximum(t *testing.T) {
	eachJDK(t, func(t *testing.T, j *JDK) {
		for _, line := range []string{"-XX:+UseG1GC", "-XX:+UseG1GC -Xmx32m"} {
			options := strings.Fields(line + " -XX:+PrintFlagsFinal")
			small := fit(t, j, strings.TrimSuffix(line, " -Xmx32m"), host.Read()).InitialHeap
			if small == "" {
				t.Skip("this machine's heap starts as it is")
			}
			plain, ours := parseFlagTable(run(t, j, options...)), parseFlagTable(run(t, j, append(options, small)...))
			if initial := flags(ours).number("InitialHeapSize", 0); initial < 32*mib || initial > initialHeap+32*mib {
				t.Errorf("%s: the heap starts at %d bytes", line, initial)
			}
			for _, name := range []string{"MaxHeapSize", "UseCompressedOops"} {
				if plain[name] != ours[name] {
					t.Errorf("%s: %s is %s, and %s without %s", line, name, ours[name], plain[name], small)
				}
			}
		}
	})
}

func TestOneDumpFitsEveryCollector(t *testing.T) {
	eachJDK(t, func(t *testing.T, j *JDK) {
		dir := t.TempDir()
		list, archive := dir+"/my, list: 100%", "-XX:SharedArchiveFile="+dir+"/a.jsa"
		record, err := j.Record(list)
		testenv.Must(t, err)
		if out := run(t, j, record); out != "" {
			t.Errorf("recording printed %q", out)
		}
		recorded, err := os.ReadFile(list)
		testenv.Must(t, err)
		classes := classlist.Parse(recorded)
		if classes.Len() < 300 {
			t.Fatalf("recorded %d classes", classes.Len())
		}
		testenv.Must(t, os.WriteFile(list, classes.Bytes(), 0o600))
		plain := fit(t, j, "", host.Read())
		dump := slices.Concat(plain.Dump, []string{"-Xshare:dump", "-XX:SharedClassListFile=" + list, archive})
		if plain.Linkable {
			dump = append(dump, "-XX:+AOTClassLinking")
		}
		run(t, j, dump...)
		for _, line := range []string{"-XX:+UseG1GC -Xmx31g", "-XX:+UseParallelGC", "-XX:ActiveProcessorCount=1"} {
			for _, options := range [][]string{strings.Fields(line), fit(t, j, line, host.Read()).Load} {
				if out := run(t, j, append(options, j.MuteLogsOption(), "-Xshare:on", archive)...); out != "" {
					t.Errorf("%q printed %q", options, out)
				}
			}
		}
	})
}

func TestModuleWarningsSurviveAnArchive(t *testing.T) {
	t.Parallel()
	j := identify(t, testenv.JDK(t, 25)+"/bin/java")
	option, archive := "--add-opens=java.base/no.such=ALL-UNNAMED", "-XX:SharedArchiveFile="+t.TempDir()+"/a.jsa"
	run(t, j, append(fit(t, j, option, host.Read()).Dump, "-Xshare:dump", archive)...)
	out, err := exec.Command(j.Java, "-Xshare:on", archive, option, "-XX:+UseG1GC", "-version").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "WARNING: package no.such not in java.base") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestRecordRefusesPathsThatHotSpotExpands(t *testing.T) {
	if option, err := TraitsOf(newestFeature, 0).Record("/my%path/list"); err == nil {
		t.Errorf("option = %s", option)
	}
}
