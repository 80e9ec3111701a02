package report_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/report"
	"classfs/cache/sidecar"
)

func TestStatsCountWhatTheCacheHolds(t *testing.T) {
	c, same, old := ct.New(t), ct.Class("Same", ""), ct.Class("Edited", "1")
	path := ct.Jar(t, "a\x1b.jar", same, old)
	first := ct.Add(t, c, path).Version
	archive := ct.Publish(t, c, cache.Archive{SpecKey: "slot", Version: first.ID}, "image")
	ct.Add(t, c, ct.Rewrite(t, path, same, ct.Class("Edited", "2")))
	for _, name := range []string{"hit", "hit", "miss.first", "fallback.option"} {
		ct.OK(t, sidecar.Of(c.Path()).Count(name))
	}
	stats := ct.Must(report.Gather(c.Path(), ct.Now(c), report.Listings{Classpaths: true, Stale: true}))

	var fields map[string]json.RawMessage
	ct.OK(t, json.Unmarshal(ct.Must(json.Marshal(stats)), &fields))
	for name, want := range map[string]int{
		"cache_bytes": int(ct.Now(c).Size()), "soft_limit_bytes": 8 << 30, "hard_limit_bytes": 12 << 30, "percent_full": 0,
		"rom_classes": 3, "rom_bytes": len(same.Body) + 2*len(old.Body), "stale_classes": 1, "stale_bytes": len(old.Body),
		"aot_archives": 1, "aot_bytes": 5, "jars": 2, "classpaths": 1, "hits": 2, "misses": 1, "fallbacks": 1,
	} {
		ct.Equal(t, name, string(fields[name]), strconv.Itoa(want))
	}
	table := string(stats.Table())
	for _, want := range []string{"33.3% stale", "first 1", "classpath a_ (fresh)", `a\x1b.jar`, "versions/" + first.Name, "aot/" + archive.Name, "rom/Edited/"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
}

func TestPrintableEscapesOnlyWhatATerminalWouldNotShow(t *testing.T) {
	ct.Equal(t, "text", report.Printable("é \"x\"\n\xff\u202e"), `é "x"\n\xff\u202e`)
}
