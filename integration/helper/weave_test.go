package helper

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// prepareWeaving builds testdata/CountingLoader.java with two of the sample's libraries.
func (r runner) prepareWeaving() {
	r.T.Helper()
	for _, library := range []string{"byte-buddy", "h2"} {
		r.save(library+".jar", []byte(jartest.Read(r.T, testenv.Artifact(r.T, "sample.jar"), "BOOT-INF/lib/"+library+"-")[0].Body))
	}
	r.compile("CountingLoader", "helper.jar:byte-buddy.jar")
}

// A weaving is what a run of CountingLoader reports, and how long its JVM lived.
type weaving struct {
	sum, calls, found, woven int
	took                     time.Duration
}

func (r runner) weave() (w weaving) {
	r.T.Helper()
	start := time.Now()
	out := r.quietly(r.java("-cp", "classes:helper.jar:byte-buddy.jar", "CountingLoader", "h2.jar"))
	w.took = time.Since(start)
	if _, err := fmt.Sscan(out, &w.sum, &w.calls, &w.found, &w.woven); err != nil || w.sum != 5050 || w.calls == 0 {
		r.T.Fatalf("printed %q (%v), want the sum 5050 and some calls counted", out, err)
	}
	return w
}

func TestAWeavingLoaderWeavesOnlyOnce(t *testing.T) {
	r := mountedRunner(t).with("-XX:TieredStopAtLevel=1")
	r.prepareWeaving()
	cold := r.weave()
	r.awaitCommit()
	if warm := r.weave(); cold.found != 0 || cold.woven < 100 || warm.found != cold.woven || warm.woven != 0 {
		t.Errorf("the first run gave %+v and the second %+v, which should find all that the first wove", cold, warm)
	}
}

// BenchmarkWeaving times whole JVMs in turns: one that shares nothing, one that
// fills the cache and one that finds everything. It reports medians.
func BenchmarkWeaving(b *testing.B) {
	r := newRunner(b)
	r.Mount()
	r.prepareWeaving()
	r.weave()
	r.awaitCommit()
	r.weave() // for the kernel to have the pages
	samples := map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		off := r.with("-Dclassfs.disabled=true").weave()
		warm := r.weave()
		cold := r.with(fmt.Sprint("-Dclassfs.partition=", round)).weave()
		r.awaitCommit()
		if warm.woven != 0 || cold.found != 0 {
			b.Fatalf("the warm run gave %+v and the cold one %+v", warm, cold)
		}
		for unit, value := range map[string]float64{
			"classes":  float64(warm.found),
			"off-ms":   off.took.Seconds() * 1000,
			"cold-ms":  cold.took.Seconds() * 1000,
			"warm-ms":  warm.took.Seconds() * 1000,
			"cold/off": cold.took.Seconds() / off.took.Seconds(),
			"warm/off": warm.took.Seconds() / off.took.Seconds(),
		} {
			samples[unit] = append(samples[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range samples {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}
