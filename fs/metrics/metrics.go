// Package metrics reports on caches and their servers to Prometheus.
//
// It prints the text format itself, because Prometheus' client libraries do
// work when a program starts, and this program is also the launcher.
package metrics

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/fs"
)

// A Source is a cache to report on.
type Source struct {
	Cache   *cache.Cache
	Traffic *fs.Traffic // Traffic is nil unless this process serves the cache.
}

// Gather returns the metrics of sources in Prometheus' text format.
func Gather(sources ...Source) []byte {
	all := families{}
	for _, source := range sources {
		r := reporter{all, source.Cache.Path()}
		if source.Traffic != nil {
			r.traffic(source.Traffic)
		}
		readable := int64(0)
		if stats, err := statsOf(source.Cache); err == nil {
			readable = 1
			r.launches(stats)
			r.contents(stats)
		}
		r.add("cache_readable", "Whether the cache could be read.", "", samples{"": readable})
	}
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text.WriteString(all[name].String())
	}
	return text.Bytes()
}

func statsOf(c *cache.Cache) (*report.Stats, error) {
	s, err := c.ReadView()
	if err != nil {
		return nil, err
	}
	return report.Gather(c.Path(), s, report.Listings{})
}

// families holds the text of each metric, whose lines must stay together.
type families map[string]*strings.Builder

// samples holds a metric's values by the value of its label.
type samples = map[string]int64

// A reporter adds the metrics of one cache.
type reporter struct {
	families
	cachePath string
}

func (r reporter) traffic(t *fs.Traffic) {
	r.add("fuse_requests_total", "Requests from the kernel.", "operation", t.Requests())
	r.add("fuse_failures_total", "Requests answered with an I/O error.", "", samples{"": t.Failures.Load()})
	r.add("fuse_read_bytes_total", "File content given to the kernel.", "", samples{"": t.Bytes.Load()})
}

func (r reporter) launches(s *report.Stats) {
	// A series that starts at 0 lets Prometheus see its first increase.
	reasons := map[string]samples{"miss": {"new": 0, "changed": 0, "pending": 0}, "fallback": {"error": 0}}
	for key, n := range s.Reasons {
		if outcome, reason, _ := strings.Cut(key, "."); reasons[outcome] != nil {
			reasons[outcome][reason] = n
		}
	}
	r.add("hits_total", "Launches that got an archive.", "", samples{"": s.Hits})
	r.add("misses_total", "Launches that found no archive.", "reason", reasons["miss"])
	r.add("fallbacks_total", "Launches that ran plain java.", "reason", reasons["fallback"])
	r.add("restores_total", "Starts from a snapshot.", "", samples{"": s.Restores})
	r.add("builds_total", "Builds of archives.", "result", samples{"built": s.Builds, "failed": s.FailedBuilds})
}

func (r reporter) contents(s *report.Stats) {
	r.add("size_bytes", "Size of the cache file, and of the folder beside it.", "part", samples{"file": s.CacheBytes, "copies": s.CopyBytes})
	r.add("limit_bytes", "Limits on the sum of the sizes.", "limit", samples{"soft": s.SoftLimitBytes, "hard": s.HardLimitBytes})
	r.add("content_bytes", "Size of what the cache holds, as it is served.", "kind",
		samples{"class": s.ROMBytes, "stale_class": s.StaleBytes, "archive": s.AOTBytes, "jar": s.JarBytes, "vm": s.VMBytes, "snapshot": s.SnapshotBytes})
	r.add("objects", "Number of things that the cache holds.", "kind",
		samples{"class": s.ROMClasses, "stale_class": s.StaleClasses, "archive": s.AOTArchives, "jar": s.Jars, "vm": s.VMs, "snapshot": s.Snapshots,
			"classpath": s.Classpaths})
}

// add adds samples to a metric, which is a counter if its name says so.
func (r reporter) add(name, help, label string, values samples) {
	name = "classfs_" + name
	if r.families[name] == nil {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		r.families[name] = new(strings.Builder)
		fmt.Fprintf(r.families[name], "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	for _, value := range slices.Sorted(maps.Keys(values)) {
		labels := "cache=" + quote(r.cachePath)
		if label != "" {
			labels += "," + label + "=" + quote(value)
		}
		fmt.Fprintf(r.families[name], "%s{%s} %d\n", name, labels, values[value])
	}
}

// quote turns any text into a label value, which must be UTF-8.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(report.Printable(text)) + `"`
}
